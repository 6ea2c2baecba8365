#include "control/leasequery/responder.h"

#include "control/core/core.h"
#include "control/leasequery/answer.h"
#include "dataplane/engine/channel.h"
#include "dataplane/engine/statistics.h"

namespace leasehold::leasequery {
namespace {

LeasequeryAnswer answer(Frame frame, const Snapshot& snapshot, const Bindings& bindings,
                        Seconds now) {
  LeasequeryAnswer answer;
  ParsedLayout layout;
  Request request;
  if (parse_request(snapshot, frame.bytes, frame.port, layout, request) != Drop::leasequery)
    return answer;
  const Query query{request, snapshot, bindings, now, answer.frame.bytes.data()};
  const Verdict verdict = request.family() == Family::v4 ? answer4(query) : answer6(query);
  answer.frame.size = verdict.frame_size;
  answer.frame.port = frame.port;
  answer.counter = Statistics::index(request.family(), verdict.reply_type);
  return answer;
}

}  // namespace

Responder::Responder(Core& core) : core_(core) {}

Responder::~Responder() = default;

void Responder::step() {
  const auto edition = core_.configurator.edition();
  if (edition->snapshot.topology->may_query.empty()) {
    bindings_.reset();
  } else if (!bindings_) {
    bindings_ = std::make_unique<Bindings>(core_.store);
  }
  if (bindings_) bindings_->catch_up();
  for (unsigned worker = 0; worker < core_.crew.size(); ++worker) {
    Channel& channel = core_.crew.channel(worker);
    for (size_t left = channel.leasequeries.read_available(); left != 0; --left) {
      channel.leasequeries.consume_one([&](const FrameCopy& query) {
        if (!bindings_) return;
        bindings_->catch_up();
        channel.answers.push(
            answer(query.view(), edition->snapshot, *bindings_, core_.clock.now()));
        channel.worker.ring();
      });
    }
  }
}

}  // namespace leasehold::leasequery

#include "control/services/leasequery/leasequery_service.h"

#include "control/server/server_control.h"
#include "control/services/leasequery/answer.h"
#include "dataplane/engine/channel.h"
#include "dataplane/engine/statistics.h"

namespace leasehold::services {
namespace {

LeasequeryAnswer answer_query(Frame frame, const Snapshot& snapshot, const Bindings& bindings,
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

LeasequeryService::LeasequeryService(server::ServerControl& server) : server_(server) {}

LeasequeryService::~LeasequeryService() = default;

void LeasequeryService::start() {
  const auto repeat = [this] {
    step();
    return std::chrono::seconds(1);
  };
  thread_.emplace("leasequery", repeat, &server_.wakeups().leasequery);
}

void LeasequeryService::step() {
  const auto published = server_.in_force();
  if (published->snapshot.topology->may_query.empty()) {
    bindings_.reset();
  } else if (!bindings_) {
    bindings_ = std::make_unique<Bindings>(server_.store());
  }
  if (bindings_) bindings_->catch_up();
  server_.answer_leasequeries([&](Frame query) -> std::optional<LeasequeryAnswer> {
    if (!bindings_) return std::nullopt;
    bindings_->catch_up();
    return answer_query(query, published->snapshot, *bindings_, server_.clock().now());
  });
}

}  // namespace leasehold::services

#include "control/server/trace_hub.h"

#include <fmt/core.h>

#include <thread>
#include <utility>

#include "control/server/change_rejected.h"
#include "control/server/worker_pool.h"
#include "dataplane/engine/channel.h"

namespace leasehold::server {
namespace {

constexpr size_t inbox_size = 2048;

}  // namespace

// Seats are taken in turn, so that a late record for one listener does not reach the next.
TraceHub::Listener::Listener(TraceHub& hub, const TraceFilter& filter) : hub_(hub) {
  const std::scoped_lock lock(hub.mutex_);
  if (std::ranges::count(hub.filters_, false, &std::optional<TraceFilter>::has_value) == 0)
    throw ChangeRejected({fmt::format("{} traces are running already; end one", max_traces)});
  while (hub.filters_[hub.next_seat_ % max_traces]) ++hub.next_seat_;
  seat_ = hub.next_seat_++ % max_traces;
  hub.collect();
  hub.filters_[seat_] = filter;
  hub.tell_workers();
}

TraceHub::Listener::~Listener() {
  const std::scoped_lock lock(hub_.mutex_);
  hub_.filters_[seat_].reset();
  hub_.inboxes_[seat_] = {};
  hub_.tell_workers();
}

std::vector<TraceHub::Batch> TraceHub::Listener::take() {
  const std::scoped_lock lock(hub_.mutex_);
  hub_.collect();
  return std::exchange(hub_.inboxes_[seat_].heard, {});
}

void TraceHub::collect() {
  const auto deliver = [&](const TraceRecord& record) {
    for (size_t seat = 0; seat < max_traces; ++seat) {
      if (!filters_[seat] || !record.matched[seat]) continue;
      Inbox& inbox = inboxes_[seat];
      inbox.missed += record.missed[seat];
      if (inbox.heard.size() == inbox_size) {
        ++inbox.missed;
      } else {
        inbox.heard.push_back({record, std::exchange(inbox.missed, 0)});
      }
    }
  };
  for (unsigned worker = 0; worker < worker_pool_.size(); ++worker)
    worker_pool_.channel(worker).traces.consume_all(deliver);
}

// Returns once each worker has taken them up, so that a trace misses nothing after its start.
void TraceHub::tell_workers() {
  for (unsigned worker = 0; worker < worker_pool_.size(); ++worker) {
    Channel& channel = worker_pool_.channel(worker);
    const size_t room = channel.trace_filters.write_available();
    channel.trace_filters.push(filters_);
    channel.worker.signal();
    while (channel.trace_filters.write_available() < room && worker_pool_.is_serving())
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

}  // namespace leasehold::server

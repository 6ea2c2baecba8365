#include "control/server/neighbours/neighbour_monitor.h"

#include <utility>

#include "control/server/neighbours/conflict_resolver.h"

namespace leasehold::server {
namespace {

Instant system_steady_time() {
  return std::chrono::duration_cast<Instant>(std::chrono::steady_clock::now().time_since_epoch());
}

// The oldest first, which is the order in which a full pool tries them.
std::vector<NeighbourUpdate> marks_for(std::vector<Observation> observations) {
  std::ranges::stable_sort(observations, {}, &Observation::last_seen);
  std::vector<NeighbourUpdate> marks;
  marks.reserve(observations.size());
  for (const Observation& each : observations)
    marks.push_back({each.address, each.mac, NeighbourUpdate::Kind::seen, each.last_seen});
  return marks;
}

}  // namespace

// What the sockets have heard since the last step. Traffic cannot take the room of answers.
class ObservationQueue {
 public:
  explicit ObservationQueue(Wakeup& wakeup) : wakeup_(wakeup) {}

  void add(const NeighbourUpdate& update) {
    const size_t room = update.kind == NeighbourUpdate::Kind::answered ? 65'536 : 16'384;
    const std::scoped_lock lock(mutex_);
    if (updates_.empty()) wakeup_.signal();
    if (updates_.size() < room) updates_.push_back(update);
  }

  std::vector<NeighbourUpdate> take() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(updates_, {});
  }

 private:
  Wakeup& wakeup_;
  std::mutex mutex_;
  std::vector<NeighbourUpdate> updates_;
};

class NeighbourMonitor::Impl {
 public:
  Impl(ServerControl& control, WorkerPool& workers, Reclaimer& reclaimer, NeighbourOptions options)
      : server(control),
        wakeup(workers.wakeups().neighbours),
        steady_time(options.steady_time ? std::move(options.steady_time) : system_steady_time),
        inbox(wakeup),
        resolver(control, workers, reclaimer, options.max_observations) {}

  ServerControl& server;
  Wakeup& wakeup;
  std::function<Instant()> steady_time;
  ObservationQueue inbox;

  std::mutex probing;  // one probe() at a time
  std::mutex mutex;
  std::condition_variable stepped;
  ConflictResolver resolver;
  Prober* prober = nullptr;
};

NeighbourMonitor::NeighbourMonitor(ServerControl& server, WorkerPool& workers, Reclaimer& reclaimer,
                                   NeighbourOptions options)
    : impl_(std::make_unique<Impl>(server, workers, reclaimer, std::move(options))) {}

NeighbourMonitor::~NeighbourMonitor() = default;

void NeighbourMonitor::set_prober(Prober* prober) {
  const std::scoped_lock lock(impl_->mutex);
  impl_->prober = prober;
}

void NeighbourMonitor::seen(Address address, Mac mac) {
  impl_->inbox.add({address, mac, NeighbourUpdate::Kind::seen});
}

void NeighbourMonitor::answered(Address address, Mac mac) {
  impl_->inbox.add({address, mac, NeighbourUpdate::Kind::answered});
}

std::chrono::microseconds NeighbourMonitor::step() {
  const std::scoped_lock lock(impl_->mutex);
  impl_->stepped.notify_all();
  return impl_->resolver.step(impl_->steady_time(), impl_->inbox.take(), impl_->prober);
}

std::vector<Observation> NeighbourMonitor::observations() const {
  const std::scoped_lock lock(impl_->mutex);
  return impl_->resolver.observations().all();
}

std::vector<NeighbourUpdate> NeighbourMonitor::marks() const {
  std::vector<NeighbourUpdate> all = marks_for(observations());
  const std::scoped_lock lock(impl_->mutex);
  for (const auto& [address, last_seen] : impl_->resolver.relays().last_seen())
    all.push_back({address, {}, NeighbourUpdate::Kind::relay, last_seen});
  return all;
}

std::optional<Observation> NeighbourMonitor::find(Address address) const {
  const std::scoped_lock lock(impl_->mutex);
  if (auto relay = impl_->resolver.relays().find(address)) return relay;
  const Observation* found = impl_->resolver.observations().find(address);
  return found != nullptr ? std::optional(*found) : std::nullopt;
}

Address NeighbourMonitor::relay_within(Range range) const {
  const std::scoped_lock lock(impl_->mutex);
  return impl_->resolver.relays().first_within(range);
}

bool NeighbourMonitor::has_started_over(Address leased) const {
  const std::scoped_lock lock(impl_->mutex);
  return impl_->resolver.has_started_over(leased);
}

ProbeResult NeighbourMonitor::probe(Address address, Mac asker) const {
  constexpr std::chrono::seconds timeout(2);
  constexpr ProbeResult unsent{ProbeResult::Kind::unsent};
  const std::scoped_lock turn(impl_->probing);
  std::unique_lock lock(impl_->mutex);
  if (impl_->prober == nullptr) return unsent;
  ConflictResolver& resolver = impl_->resolver;
  resolver.begin_probe(address, asker);
  impl_->wakeup.signal();
  impl_->stepped.wait_for(lock, timeout, [&] { return resolver.result_of_probe().has_value(); });
  const ProbeResult result = resolver.result_of_probe().value_or(unsent);
  resolver.begin_probe({}, {});
  return result;
}

NeighbourMonitor::Counts NeighbourMonitor::counts() const {
  const std::scoped_lock lock(impl_->mutex);
  const Observations& observations = impl_->resolver.observations();
  return {observations.size(), observations.conflicts()};
}

// It submits under the lock, to keep its turn among the writes of step(), and waits outside it.
void NeighbourMonitor::forget(std::span<const Address> addresses) {
  {
    const std::scoped_lock lock(impl_->mutex);
    impl_->resolver.forget(addresses);
  }
  impl_->server.write({});
}

}  // namespace leasehold::server

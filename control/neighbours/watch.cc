#include "control/neighbours/watch.h"

#include <utility>

#include "control/neighbours/inquiry.h"

namespace leasehold {
namespace {

Instant system_steady_time() {
  return std::chrono::duration_cast<Instant>(std::chrono::steady_clock::now().time_since_epoch());
}

// What the sockets have heard since the last step. Traffic cannot take the room of answers.
class Inbox {
 public:
  explicit Inbox(Doorbell& bell) : bell_(bell) {}

  void add(const Notice& notice) {
    const size_t room = notice.kind == Notice::Kind::answered ? 65'536 : 16'384;
    const std::scoped_lock lock(mutex_);
    if (notices_.empty()) bell_.ring();
    if (notices_.size() < room) notices_.push_back(notice);
  }

  std::vector<Notice> take() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(notices_, {});
  }

 private:
  Doorbell& bell_;
  std::mutex mutex_;
  std::vector<Notice> notices_;
};

// The oldest first, which is the order in which a full pool tries them.
std::vector<Notice> marks_for(std::vector<Observation> observations) {
  std::ranges::stable_sort(observations, {}, &Observation::last_seen);
  std::vector<Notice> marks;
  marks.reserve(observations.size());
  for (const Observation& each : observations)
    marks.push_back({each.address, each.mac, Notice::Kind::seen, each.last_seen});
  return marks;
}

}  // namespace

class Watch::Impl {
 public:
  Impl(Core& core, WatchOptions options)
      : committer(core.committer),
        bell(core.crew.bells().watch),
        steady_time(options.steady_time ? std::move(options.steady_time) : system_steady_time),
        inbox(core.crew.bells().watch),
        inquiry(core, options.max_observations) {}

  Committer& committer;
  Doorbell& bell;
  std::function<Instant()> steady_time;
  Inbox inbox;

  std::mutex probing;  // one probe() at a time
  std::mutex mutex;
  std::condition_variable stepped;
  Inquiry inquiry;
  Prober* prober = nullptr;
};

Watch::Watch(Core& core, WatchOptions options)
    : impl_(std::make_unique<Impl>(core, std::move(options))) {
  core.publisher.observations = [this] {
    std::vector<Notice> marks = marks_for(observations());
    const std::scoped_lock lock(impl_->mutex);
    for (const auto& [address, last_seen] : impl_->inquiry.relays().last_seen())
      marks.push_back({address, {}, Notice::Kind::relay, last_seen});
    return marks;
  };
  core.configurator.observation_of = [this](Address address) { return find(address); };
}

Watch::~Watch() = default;

void Watch::set_prober(Prober* prober) {
  const std::scoped_lock lock(impl_->mutex);
  impl_->prober = prober;
}

void Watch::seen(Address address, Mac mac) { impl_->inbox.add({address, mac, Notice::Kind::seen}); }

void Watch::answered(Address address, Mac mac) {
  impl_->inbox.add({address, mac, Notice::Kind::answered});
}

std::chrono::microseconds Watch::step() {
  const std::scoped_lock lock(impl_->mutex);
  impl_->stepped.notify_all();
  return impl_->inquiry.step(impl_->steady_time(), impl_->inbox.take(), impl_->prober);
}

std::vector<Observation> Watch::observations() const {
  const std::scoped_lock lock(impl_->mutex);
  return impl_->inquiry.observations().all();
}

std::optional<Observation> Watch::find(Address address) const {
  const std::scoped_lock lock(impl_->mutex);
  if (auto relay = impl_->inquiry.relays().find(address)) return relay;
  const Observation* found = impl_->inquiry.observations().find(address);
  return found != nullptr ? std::optional(*found) : std::nullopt;
}

Address Watch::relay_within(Range range) const {
  const std::scoped_lock lock(impl_->mutex);
  return impl_->inquiry.relays().first_within(range);
}

bool Watch::has_started_over(Address leased) const {
  const std::scoped_lock lock(impl_->mutex);
  return impl_->inquiry.has_started_over(leased);
}

ProbeResult Watch::probe(Address address, Mac asker) {
  constexpr std::chrono::seconds patience(2);
  constexpr ProbeResult unsent{ProbeResult::Kind::unsent};
  const std::scoped_lock turn(impl_->probing);
  std::unique_lock lock(impl_->mutex);
  if (impl_->prober == nullptr) return unsent;
  Inquiry& inquiry = impl_->inquiry;
  inquiry.begin_probe(address, asker);
  impl_->bell.ring();
  impl_->stepped.wait_for(lock, patience, [&] { return inquiry.result_of_probe().has_value(); });
  const ProbeResult result = inquiry.result_of_probe().value_or(unsent);
  inquiry.begin_probe({}, {});
  return result;
}

Watch::Counts Watch::counts() const {
  const std::scoped_lock lock(impl_->mutex);
  const Observations& observations = impl_->inquiry.observations();
  return {observations.size(), observations.conflicts()};
}

// It submits under the lock, to keep its turn among the writes of step(), and waits outside it.
void Watch::forget(std::span<const Address> addresses) {
  {
    const std::scoped_lock lock(impl_->mutex);
    impl_->inquiry.forget(addresses);
  }
  impl_->committer.store({});
}

}  // namespace leasehold

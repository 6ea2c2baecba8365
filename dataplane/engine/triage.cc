#include "dataplane/engine/triage.h"

#include <utility>

namespace leasehold {
namespace {

// On a clock of whole seconds, this is a wait of one second at least.
constexpr Seconds worrying_wait = 2;
constexpr Seconds calm_after = 10;
// Enough to find out that a disk has become fast again.
constexpr size_t least_window = 256;

Urgency least_for_room(const FrameQueue& parked) {
  if (!parked.has_used_eighths(6)) return Urgency::newcomer;
  return !parked.has_used_eighths(7) ? Urgency::follow_up : Urgency::holder;
}

}  // namespace

[[gnu::cold, gnu::noinline]] Urgency urgency_of(const Request& request) {
  if (request.family() == Family::v4) {
    if (request.v4.type() == Type4::discover) return Urgency::newcomer;
    return request.v4.usable_ciaddr() ? Urgency::holder : Urgency::follow_up;
  }
  switch (request.v6.type()) {
    case Type6::solicit: return Urgency::newcomer;
    case Type6::renew:
    case Type6::rebind:
    case Type6::release: return Urgency::holder;
    default: return Urgency::follow_up;
  }
}

void Triage::assess(const FrameQueue& parked, Seconds now) {
  if (now != second_) begin_second(now);
  const bool is_late = !parked.empty() && now >= parked.front().since + worrying_wait;
  least_ = least_for_room(parked);
  if (!is_late && now >= congested_until_) return;
  least_ = std::max(least_, least_for_delay(parked.count()));
  if (is_late || least_ != Urgency::newcomer) congested_until_ = now + calm_after;
}

// A moving mean, since a slow disk may finish no commit at all in some seconds.
[[gnu::cold, gnu::noinline]] void Triage::begin_second(Seconds now) {
  if (now - second_ >= calm_after) usual_second_ = this_second_ = 0;
  for (Seconds passed = std::min(now - second_, calm_after); passed != 0; --passed)
    usual_second_ = (2 * usual_second_ + std::exchange(this_second_, 0)) / 3;
  second_ = now;
  spare_renewals_ = least_window + usual_second_ / 4;
}

// Some renewals get in however long the queue is: it may be others who have filled it.
[[gnu::cold, gnu::noinline]] bool Triage::admits(Urgency urgency) {
  if (urgency >= least_) return true;
  if (urgency != Urgency::holder || spare_renewals_ == 0) return false;
  --spare_renewals_;
  return true;
}

// By Little's law, a reply that is parked behind one second's worth leaves in a second.
Urgency Triage::least_for_delay(size_t parked) const {
  const size_t window = least_window + usual_second_;
  if (parked < window * 3 / 4) return Urgency::newcomer;
  if (parked < window) return Urgency::follow_up;
  return parked < window * 5 / 4 ? Urgency::holder : Urgency::unmet;
}

}  // namespace leasehold

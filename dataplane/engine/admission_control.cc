#include "dataplane/engine/admission_control.h"

#include <utility>

namespace leasehold {
namespace {

// On a clock of whole seconds, this is a wait of one second at least.
constexpr Seconds worrying_wait = 2;
constexpr Seconds calm_after = 10;
// Enough to find out that a disk has become fast again.
constexpr size_t least_window = 256;

Priority least_for_room(const FrameQueue& parked) {
  if (!parked.has_used_eighths(6)) return Priority::newcomer;
  return !parked.has_used_eighths(7) ? Priority::follow_up : Priority::holder;
}

}  // namespace

[[gnu::cold, gnu::noinline]] Priority priority_of(const Request& request) {
  if (request.family() == Family::v4) {
    if (request.v4.type() == Type4::discover) return Priority::newcomer;
    return request.v4.usable_ciaddr() ? Priority::holder : Priority::follow_up;
  }
  switch (request.v6.type()) {
    case Type6::solicit: return Priority::newcomer;
    case Type6::renew:
    case Type6::rebind:
    case Type6::release: return Priority::holder;
    default: return Priority::follow_up;
  }
}

void AdmissionControl::assess(const FrameQueue& parked, Seconds now) {
  if (now != second_) begin_second(now);
  const bool is_late = !parked.empty() && now >= parked.front().since + worrying_wait;
  least_ = least_for_room(parked);
  if (!is_late && now >= congested_until_) return;
  least_ = std::max(least_, least_for_delay(parked.count()));
  if (is_late || least_ != Priority::newcomer) congested_until_ = now + calm_after;
}

// A moving mean, since a slow disk may finish no commit at all in some seconds.
[[gnu::cold, gnu::noinline]] void AdmissionControl::begin_second(Seconds now) {
  if (now - second_ >= calm_after) usual_second_ = this_second_ = 0;
  for (Seconds passed = std::min(now - second_, calm_after); passed != 0; --passed)
    usual_second_ = (2 * usual_second_ + std::exchange(this_second_, 0)) / 3;
  second_ = now;
  spare_renewals_ = least_window + usual_second_ / 4;
}

// Some renewals get in however long the queue is: it may be others who have filled it.
[[gnu::cold, gnu::noinline]] bool AdmissionControl::admits(Priority priority) {
  if (priority >= least_) return true;
  if (priority != Priority::holder || spare_renewals_ == 0) return false;
  --spare_renewals_;
  return true;
}

// By Little's law, a reply that is parked behind one second's worth leaves in a second.
Priority AdmissionControl::least_for_delay(size_t parked) const {
  const size_t window = least_window + usual_second_;
  if (parked < window * 3 / 4) return Priority::newcomer;
  if (parked < window) return Priority::follow_up;
  return parked < window * 5 / 4 ? Priority::holder : Priority::unmet;
}

}  // namespace leasehold

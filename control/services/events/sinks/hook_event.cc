#include "control/services/events/sinks/hook_event.h"

#include "control/formats/lease_record.h"

namespace leasehold::services {

namespace {

std::optional<HookEvent::Action> hook_action_of(const ChangeHead& head, bool is_state) {
  using enum HookEvent::Action;
  if (head.state == State::none) return std::nullopt;
  if (is_state && head.is_lease()) return goes_on;
  switch (head.event) {
    case Event::granted: return begins;
    case Event::renewed: return goes_on;
    case Event::expired: return expires;
    case Event::declined:
    case Event::released:
    case Event::revoked:
    case Event::replaced: return is_given_up;
    // A quarantine's lease ended when it was declined, but a gap may have swallowed that.
    case Event::forgotten: return is_state ? std::optional(is_given_up) : std::nullopt;
    default: return std::nullopt;
  }
}

}  // namespace

std::optional<HookEvent> HookEvent::from(const LeaseEvent& event) {
  if (event.kind == LeaseEvent::Kind::gap) return std::nullopt;
  const ChangeHead head = event.change().head();
  const auto action = hook_action_of(head, event.kind == LeaseEvent::Kind::state);
  if (!action || head.prefix_length != 0) return std::nullopt;
  return HookEvent{
      .action = *action,
      .address = head.address,
      .mac = head.mac,
      .time = event.wall_ms / 1000,
      .ends = head.ends != infinite ? std::optional(head.ends - event.skew_s) : std::nullopt};
}

std::string hostname_in(const LeaseEvent& event, Attribute attribute) {
  return std::string(formats::plain_hostname({.hostname = event.text(attribute)}));
}

}  // namespace leasehold::services

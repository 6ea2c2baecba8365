#pragma once

#include <optional>

#include "control/services/events/lease_event.h"

namespace leasehold::services {

// An event as other DHCP servers' hooks know it: a lease begins, goes on or ends.
struct HookEvent {
  enum class Action : uint8_t { begins, goes_on, expires, is_given_up };

  // Nothing if no client gains, keeps or loses an address by it. A prefix is not an address.
  static std::optional<HookEvent> from(const LeaseEvent& event);

  bool has_ended() const { return action == Action::expires || action == Action::is_given_up; }

  Action action = Action::begins;
  Address address;
  Mac mac;
  int64_t time = 0;             // both in Unix time
  std::optional<int64_t> ends;  // none for ever
};

// Empty unless the attribute can pass for a host name.
std::string hostname_in(const LeaseEvent& event, Attribute attribute);

}  // namespace leasehold::services

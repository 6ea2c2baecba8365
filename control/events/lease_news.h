#pragma once

#include "control/events/event_json.h"

namespace leasehold::events {

// An event as other DHCP servers' hooks know it: a lease begins, goes on or ends.
struct LeaseNews {
  enum class Turn : uint8_t { begins, goes_on, expires, is_given_up };

  // Nothing if no client gains, keeps or loses an address by it. A prefix is not an address.
  static std::optional<LeaseNews> from(const Json& event);

  bool has_ended() const { return turn == Turn::expires || turn == Turn::is_given_up; }

  Turn turn = Turn::begins;
  Address address;
  std::string mac;              // empty if unknown
  int64_t time = 0;             // both in Unix time
  std::optional<int64_t> ends;  // none for ever
};

// Empty for a null.
std::string field_text(const Json& event, std::string_view field);
// Empty too unless it can pass for a host name.
std::string field_as_hostname(const Json& event, std::string_view field);

}  // namespace leasehold::events

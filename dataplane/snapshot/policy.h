#pragma once

#include <cstdint>

#include "base/address.h"
#include "base/seconds.h"

namespace leasehold {

// When a pool probes an address that nothing speaks against.
enum class Probing : uint8_t { while_holders_are_unknown, always, never };

// The settings of a subnet that a worker reads. The file's subnet, the compiled one and a retired
// one each hold this as a whole, so none can miss a member.
struct SubnetPolicy {
  Address server_id;  // IPv4 only; none: the address that the request came to
  Seconds lease_time = 600;
  Seconds offer_time = 30;
  Seconds decline_time = 600;
  uint32_t max_leases = 4'000'000;
  bool rapid_commit = false;
  bool bootp = false;             // answer BOOTP for reserved hosts
  bool subnet_selection = false;  // honour option 118
  bool identify_by_id = false;    // identify-by = "client-id"; one value per link and family
  bool proxy = false;             // another server gives the addresses
  bool known_only = false;
  Probing probing = Probing::while_holders_are_unknown;

  bool operator==(const SubnetPolicy&) const = default;
};

// Of a subnet that is not configured: it starts no lease, and extends none.
inline constexpr SubnetPolicy draining_policy{.lease_time = 0, .offer_time = 0, .max_leases = 0};

// [limits], in requests a second. 0 is no limit.
struct RateLimits {
  static constexpr uint16_t highest = 50'000;

  uint16_t client = 100;
  uint16_t switch_port = 0;
};

}  // namespace leasehold

#pragma once

#include "base/address.h"
#include "dataplane/leases/counter.h"
#include "dataplane/wire/drop.h"

namespace leasehold {

// One worker's counters.
struct Statistics {
  static constexpr size_t types_per_family = 16;

  // Of a type that is served or sent. The others are only counted as drops.
  static constexpr uint8_t index(Family family, uint8_t message_type) {
    return static_cast<uint8_t>(static_cast<size_t>(family) * types_per_family + message_type);
  }

  std::array<Counter, 2 * types_per_family> received;
  std::array<Counter, 2 * types_per_family> sent;
  std::array<Counter, drop_count> drops;
  std::array<Counter, drop_count> refusals;  // DHCPv6 answers, but with no address
  // Of `received`, those whose shape and template were remembered, by family.
  std::array<Counter, 2> fast_path;
  Counter relay_information_omitted;
  Counter handed_over;
  Counter parked;  // right now
};

}  // namespace leasehold

#pragma once

#include "dataplane/snapshot/topology.h"

namespace leasehold {

// What came of trying to send a probe. `failed` says nothing of the address.
enum class Sending : uint8_t { sent, put_off, failed };

// Asks whether anybody has an address. An answer comes later, to the Watch; silence is the Watch's
// to conclude.
class Prober {
 public:
  virtual ~Prober() = default;
  // Sends one probe, and never blocks: ARP or a neighbour solicitation if the address is on one of
  // our wires, else an ICMP echo.
  virtual Sending send(Address address, const Topology& topology) = 0;
};

}  // namespace leasehold

#pragma once

#include "control/sys/network/sockets.h"

namespace leasehold::services {

// The ARP and neighbour discovery of a wire, in two parts.
enum class NeighbourTraffic : uint8_t {
  answers,  // replies to our MAC
  chatter,  // all the rest
};

sys::Filter neighbour_filter(NeighbourTraffic wanted);

// For a raw ICMP socket. It passes no error, such as "unreachable".
sys::Filter echo_filter(Family family, uint16_t identifier);

}  // namespace leasehold::services

#pragma once

#include "control/network/sockets.h"

namespace leasehold {

// The ARP and neighbour discovery of a wire, in two parts.
enum class Traffic : uint8_t {
  answers,  // replies to our MAC
  chatter,  // all the rest
};

Filter neighbour_filter(Traffic wanted);

// For a raw ICMP socket. It passes no error, such as "unreachable".
Filter echo_filter(Family family, uint16_t identifier);

}  // namespace leasehold

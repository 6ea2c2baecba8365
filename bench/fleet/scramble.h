#pragma once

#include <random>

#include "bench/fleet/peer.h"

namespace leasehold::bench {

// Makes of one of the fleet's requests a sound one whose layout of options is like no other's. It
// asks for a random list of parameters, adds two unknown options of random lengths, and shuffles
// the options.
Bytes scramble(Bytes request, std::mt19937_64& random, Peer::Room room);

}  // namespace leasehold::bench

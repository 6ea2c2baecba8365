#pragma once

#include <cstdint>
#include <map>

namespace leasehold {

// Descriptors by their sockets' cookies, which the kernel never reuses.
using Sockets = std::map<uint64_t, int>;

// This process's sockets of one family. DPDK's drivers keep theirs to themselves, so they are
// found by looking before and after.
Sockets own_sockets(int family, const Sockets& except = {});

}  // namespace leasehold

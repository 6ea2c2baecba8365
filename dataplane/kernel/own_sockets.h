#pragma once

#include <cstdint>
#include <map>
#include <set>

namespace leasehold {

// Descriptors by their sockets' cookies, which the kernel never reuses.
using Sockets = std::map<uint64_t, int>;

// This process's sockets of one family. DPDK's drivers keep theirs to themselves, so they are
// found by looking before and after.
Sockets own_sockets(int family, const Sockets& except = {});

// Closes those of them that are still open, and unmaps their rings, which would keep them alive.
void close_and_unmap(const Sockets& sockets, int family);

// The error that the kernel left on a socket, or 0. Asking clears it.
int take_error(int socket);

// The descriptors of this process's BPF programs, maps and types.
std::set<int> own_bpf_objects(const std::set<int>& except = {});

}  // namespace leasehold

#pragma once

#include <linux/filter.h>
#include <sys/socket.h>

#include "base/descriptor.h"
#include "dataplane/snapshot/network.h"

namespace leasehold::sys {

// A classic BPF program, by which the kernel drops what a socket has no use for.
using Filter = std::vector<sock_filter>;

bool set_filter(const Descriptor& socket, Filter filter);

// Beyond net.core.rmem_max only with CAP_NET_ADMIN.
void enlarge_queue(const Descriptor& socket, int bytes);

// Hears the frames that arrive on this interface and pass the filter, those to any multicast group
// too. Its VLANs' frames are left to their own interfaces. Never blocks. Throws Error.
Descriptor open_packet_listener(const Interface& interface, const Filter& filter);

// Sends whole frames on any interface, past the kernel's routes and neighbour table.
class FrameSender {
 public:
  FrameSender();
  // Never blocks.
  bool send(const Interface& interface, Bytes frame) const;

 private:
  Descriptor socket_;
};

}  // namespace leasehold::sys

#pragma once

#include "base/descriptor.h"
#include "dataplane/snapshot/network.h"

namespace leasehold::services {

// One interface's ICMPv6 socket for router solicitations and advertisements. It never blocks.
class RouterSocket {
 public:
  // Throws Error.
  explicit RouterSocket(const Interface& interface);

  // The senders of some of the valid solicitations that have come.
  std::vector<Address> read_solicitations() const;
  // From `link_local`; to all nodes if `to` is none.
  void send(Bytes message, Address link_local, Address to) const;

 private:
  Descriptor socket_;
  unsigned kernel_index_;
};

}  // namespace leasehold::services

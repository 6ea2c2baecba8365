#pragma once

#include <functional>
#include <memory>

#include "dataplane/snapshot/network.h"

namespace leasehold::sys {

// The host right now. `ports` names the kernel interface of each port, in the ports' order. One
// that does not exist adds no Interface.
Network read_network(std::span<const std::string> ports);

// Follows the kernel's interfaces and addresses.
class NetworkWatcher {
 public:
  using Callback = std::function<void(const Network&)>;
  // As for read_network(). A port may move to another interface.
  using Ports = std::function<std::vector<std::string>()>;

  // Calls back on a thread of its own each time that the network differs from the last one told,
  // beginning with `known`. The callback must not throw.
  NetworkWatcher(Ports ports, Network known, Callback on_change);
  ~NetworkWatcher();

 private:
  class Thread;
  std::unique_ptr<Thread> thread_;
};

}  // namespace leasehold::sys

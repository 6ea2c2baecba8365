#include "control/daemon/premises.h"

#include "control/daemon/port_watch.h"
#include "control/network/watcher.h"

namespace leasehold {

std::vector<std::string> Premises::kernel_interfaces() const {
  std::vector<std::string> names;
  for (const PortFacts& port : runtime.ports()) names.push_back(port.kernel_interface);
  return names;
}

Network Premises::network() const {
  return with_offloads(read_network(kernel_interfaces()), runtime);
}

}  // namespace leasehold

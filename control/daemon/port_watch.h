#pragma once

#include <chrono>

#include "control/log/warnings.h"
#include "dataplane/runtime/runtime.h"
#include "dataplane/snapshot/network.h"

namespace leasehold {

// Says what became of each port, and where the workers run.
void log_ports(const Runtime& runtime);

// The kernel's view, with what only the ports' devices know.
Network with_offloads(Network network, const Runtime& runtime);

// Warns of each port whose interface is missing, down or without an address, and of no other.
void check_interfaces(const Network& network, const Runtime& runtime, Warnings& warnings);

// Keeps the ports in step with their devices. It follows the links of PCI ports, and opens a port
// anew when its interface was replaced. It asks, because not every driver announces a change.
class PortWatch {
 public:
  PortWatch(Runtime& runtime, Warnings& warnings);

  // Returns how long to rest.
  std::chrono::microseconds step();

 private:
  struct Watched {
    uint16_t index;
    std::string name;
    bool is_pci;
    std::optional<LinkState> link;
    std::chrono::seconds pause{};  // after the last failure to open it
    std::chrono::steady_clock::time_point next_try;
  };

  void follow_link(Watched& port);
  void follow_interface(Watched& port);

  Runtime& runtime_;
  Warnings& warnings_;
  std::vector<Watched> ports_;
};

}  // namespace leasehold

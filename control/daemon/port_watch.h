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

// Follows the links of PCI ports, which the kernel knows nothing of. It asks, because not every
// driver announces a change.
class LinkWatch {
 public:
  LinkWatch(Runtime& runtime, Warnings& warnings)
      : runtime_(runtime), warnings_(warnings), known_(runtime.ports().size()) {}

  bool is_needed() const;
  // Returns how long to rest.
  std::chrono::microseconds step();

 private:
  void report(const std::string& port, LinkState link);

  Runtime& runtime_;
  Warnings& warnings_;
  std::vector<std::optional<LinkState>> known_;  // by port
};

}  // namespace leasehold

#pragma once

#include <chrono>
#include <deque>
#include <map>

#include "control/sys/warnings.h"
#include "dataplane/runtime/runtime.h"
#include "dataplane/snapshot/network.h"

namespace leasehold::daemon {

// Says what became of each port, and where the workers run.
void log_ports(const Runtime& runtime);

// The kernel's view, with what only the ports' devices know.
Network with_offloads(Network network, const Runtime& runtime);

// Warns of each port whose interface is down or without an address, and of no other.
class InterfaceWarnings {
 public:
  InterfaceWarnings(const Runtime& runtime, sys::Warnings& warnings);

  void follow(const Network& network);

 private:
  const Runtime& runtime_;
  std::deque<sys::Warning> by_port_;
};

// Keeps the ports in service. It repairs one that has stopped receiving, and follows the links of
// PCI ports. It asks, because most of these changes are announced by nothing.
class PortWatch {
 public:
  PortWatch(Runtime& runtime, sys::Warnings& warnings);

  // Returns how long to rest.
  std::chrono::microseconds step();

 private:
  struct Watched {
    uint16_t index;
    std::string name;
    bool is_pci;
    std::string fault;  // empty while it is in service
    std::optional<LinkState> link;
    std::chrono::seconds pause{};  // after the last failure to repair it
    std::chrono::steady_clock::time_point next_try;
  };

  void watch(Watched& port);
  void keep_in_service(Watched& port);
  void follow_link(Watched& port);
  void warn_of_departures(const PortFacts& port);
  // An empty text clears the warning.
  void set_warning(const char* kind, const std::string& port, const std::string& text);

  Runtime& runtime_;
  sys::Warnings& warnings_;
  std::map<std::string, sys::Warning> by_topic_;
  std::vector<Watched> ports_;
  size_t next_ = 0;
};

}  // namespace leasehold::daemon

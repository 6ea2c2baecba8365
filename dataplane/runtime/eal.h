#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace leasehold {

// The use of DPDK's environment, which starts once and then lasts as long as the process.
class Eal {
 public:
  using Log = std::function<void(std::string_view)>;

  // Messages go to `log` while this lives. DPDK probes no PCI device but `pci_addresses`, and takes
  // hugepages only if there is one.
  Eal(Log log, const std::vector<std::string>& pci_addresses);
  Eal(const Eal&) = delete;
  Eal& operator=(const Eal&) = delete;
  ~Eal();
};

// The first message since the last call. It tells why a driver failed, which its errno does not.
std::string take_dpdk_complaint();

// The first message as DPDK started, which is when it probes PCI devices.
std::string dpdk_start_complaint();

// DPDK wants a name for each device, pool and ring.
std::string unique_dpdk_name(std::string_view prefix);

}  // namespace leasehold

#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace leasehold {

// The use of DPDK's environment, which starts once and then lasts as long as the process.
class Eal {
 public:
  using Log = std::function<void(std::string_view)>;

  struct Options {
    // Each an address, with the driver's arguments behind a comma. DPDK probes no other device.
    std::vector<std::string> pci_devices;
    // With a PCI device the heap is of hugepages, and grows instead.
    uint64_t heap_bytes = 0;
  };

  // Messages go to `log` while this lives. Only the first one's options count.
  Eal(Log log, const Options& options);
  Eal(const Eal&) = delete;
  Eal& operator=(const Eal&) = delete;
  ~Eal();
};

// The first message since the last call. It tells why a driver failed, which its errno does not.
std::string take_dpdk_complaint();

// The first message as DPDK started, which is when it probes PCI devices.
std::string dpdk_start_complaint();

// Throws Error, with that message, if a call into DPDK has failed.
void check_dpdk(int outcome, std::string_view step);

// DPDK wants a name for each device, pool and ring.
std::string unique_dpdk_name(std::string_view prefix);

}  // namespace leasehold

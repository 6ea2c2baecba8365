#pragma once

#include <atomic>
#include <cstdint>
#include <string>

namespace leasehold {

// A PCI device that DPDK has probed. Its driver asks for a reset when the device has lost its
// state, as a virtual function does whenever its physical function resets.
class ProbedDevice {
 public:
  // Throws Error if DPDK has not.
  explicit ProbedDevice(std::string address);
  ProbedDevice(const ProbedDevice&) = delete;
  ~ProbedDevice();

  const std::string& address() const { return address_; }
  uint16_t id() const { return id_; }
  bool needs_reset() const { return needs_reset_; }
  void ask_for_reset() { needs_reset_ = true; }
  // Leaves it stopped, and to be configured. Throws Error, and then it still needs one.
  void reset();

 private:
  std::string address_;
  uint16_t id_;
  std::atomic<bool> needs_reset_ = false;
};

}  // namespace leasehold

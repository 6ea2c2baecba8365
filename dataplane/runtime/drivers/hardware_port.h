#pragma once

#include <mutex>

#include "dataplane/runtime/port.h"

namespace leasehold {

// What a PCI device and a bond of them have in common.
class HardwarePort : public Port {
 public:
  uint64_t device_drops() const override;
  uint64_t device_errors() const override;
  LinkState read_link() override;
  Mac own_mac() const override { return mac_; }

 protected:
  HardwarePort(const PortSpec& spec, const PortPlan& plan);

  // Once the device is attached: chooses its queues and offloads. `driven` names the driver.
  void choose_features(const PortSpec& spec, uint16_t driven);
  // Also after a failure, or a reset.
  void start(bool interrupts);

  static void receive_everything(uint16_t id);

  mutable std::mutex control_;  // a driver's control calls are not thread-safe

 private:
  unsigned devices_;
  uint64_t hashed_flows_ = 0;
  Mac mac_;
};

}  // namespace leasehold

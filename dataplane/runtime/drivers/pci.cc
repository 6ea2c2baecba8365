#include "base/error.h"
#include "dataplane/runtime/drivers/drivers.h"
#include "dataplane/runtime/drivers/hardware_port.h"
#include "dataplane/runtime/drivers/probed_device.h"

namespace leasehold {
namespace {

class PciPort : public HardwarePort {
 public:
  PciPort(const PortSpec& spec, const PortPlan& plan)
      : HardwarePort(spec, plan), probed_(spec.interface), spins_(plan.spin) {
    device_.attach(probed_.id());
    choose_features(spec, probed_.id());
    start_with_interrupts_if_any();
  }

  std::string find_fault() override { return probed_.needs_reset() ? "its device was reset" : ""; }

  bool repair() override {
    probed_.reset();
    start_with_interrupts_if_any();
    return true;
  }

 private:
  // No capability tells of receive interrupts: a driver without them refuses to start. A spinning
  // worker never arms them, and iavf would then hold a lone frame back.
  void start_with_interrupts_if_any() {
    try {
      start(/*interrupts=*/!spins_);
    } catch (const Error&) {
      start(/*interrupts=*/false);
    }
  }

  ProbedDevice probed_;
  bool spins_;
};

}  // namespace

std::unique_ptr<Port> open_pci(const PortSpec& spec, const PortPlan& plan) {
  return std::make_unique<PciPort>(spec, plan);
}

}  // namespace leasehold

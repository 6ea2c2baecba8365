#include <csignal>

#include "dataplane/kernel/kernel_tap.h"
#include "dataplane/runtime/drivers/drivers.h"

namespace leasehold {
namespace {

constexpr uint32_t kernel_queue_length = 8192;
constexpr uint16_t descriptors = 64;

// Given a free real-time signal, the driver has the kernel raise it for every frame, and goes deaf
// if it is blocked. Finding none free while this lives, the driver polls.
class NoFreeSignals {
 public:
  NoFreeSignals() {
    struct sigaction ignore = {};
    ignore.sa_handler = SIG_IGN;
    for (int signal = SIGRTMIN; signal <= SIGRTMAX; ++signal) {
      sigaction(signal, &ignore, &before_[signal]);
    }
  }
  ~NoFreeSignals() {
    for (int signal = SIGRTMIN; signal <= SIGRTMAX; ++signal) {
      sigaction(signal, &before_[signal], nullptr);
    }
  }

 private:
  std::array<struct sigaction, NSIG> before_{};
};

class TapPort : public Port {
 public:
  TapPort(const PortSpec& spec, unsigned queues) : Port(spec, Driver::tap, queues) {
    require_free_tap_name(spec.interface);
    const NoFreeSignals polling;
    device_.attach_virtual("net_tap", "iface=" + spec.interface);
    set_queue_length(find_interface(spec.interface), kernel_queue_length);
    // An "interrupt" of this driver is just its queue's descriptor.
    device_.set_up(queues, descriptors, descriptors, BufferPool::Use::copied, /*interrupts=*/true);
    device_.start(/*promiscuous=*/false);
  }

  // The wire works under any name, and in any namespace.
  std::string find_fault() override {
    return is_tap_attached(descriptor(0)) ? "" : "its wire was deleted";
  }

  int descriptor(uint16_t queue) const override { return device_.interrupt_descriptor(queue); }
};

}  // namespace

std::unique_ptr<Port> open_tap(const PortSpec& spec, const PortPlan& plan) {
  return std::make_unique<TapPort>(spec, plan.queues);
}

}  // namespace leasehold

#include <csignal>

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
    create_twin(spec);
    const NoFreeSignals polling;
    device_.attach_virtual("net_tap", "iface=" + spec.interface);
    set_queue_length(find_interface(spec.interface), kernel_queue_length);
    device_.open(queues, descriptors, descriptors, /*promiscuous=*/false);
  }
};

}  // namespace

std::unique_ptr<Port> open_tap(const PortSpec& spec, unsigned workers) {
  return std::make_unique<TapPort>(spec, queue_count(spec, workers));
}

}  // namespace leasehold

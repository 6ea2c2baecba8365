#include "dataplane/runtime/drivers/probed_device.h"

#include <fmt/core.h>
#include <rte_dev.h>
#include <rte_ethdev.h>

#include <thread>

#include "base/error.h"
#include "dataplane/kernel/pci.h"
#include "dataplane/runtime/eal.h"

namespace leasehold {
namespace {

// The second comes from a driver that has tried to recover by itself.
constexpr rte_eth_event_type calls_for_reset[] = {RTE_ETH_EVENT_INTR_RESET,
                                                  RTE_ETH_EVENT_RECOVERY_FAILED};

// On DPDK's interrupt thread, which must not reset the device itself.
int on_event(uint16_t /*id*/, rte_eth_event_type /*type*/, void* needs_reset, void* /*data*/) {
  static_cast<std::atomic<bool>*>(needs_reset)->store(true);
  return 0;
}

// Not every driver names its port by the address.
uint16_t find_probed(const std::string& address) {
  for (uint16_t id = 0; id < RTE_MAX_ETHPORTS; ++id) {
    rte_eth_dev_info info{};
    if (rte_eth_dev_is_valid_port(id) != 0 && rte_eth_dev_info_get(id, &info) == 0 &&
        rte_dev_name(info.device) == address) {
      return id;
    }
  }
  throw Error(fmt::format("DPDK has no driver for {}, or cannot open it ({}); {}", address,
                          dpdk_start_complaint(), see_preflight));
}

}  // namespace

ProbedDevice::ProbedDevice(std::string address)
    : address_(std::move(address)), id_(find_probed(address_)) {
  for (const rte_eth_event_type type : calls_for_reset)
    rte_eth_dev_callback_register(id_, type, on_event, &needs_reset_);
}

ProbedDevice::~ProbedDevice() {
  for (const rte_eth_event_type type : calls_for_reset) {
    while (rte_eth_dev_callback_unregister(id_, type, on_event, &needs_reset_) == -EAGAIN)
      std::this_thread::yield();
  }
}

// A driver without a reset has only stopping and starting to offer.
void ProbedDevice::reset() {
  needs_reset_ = false;
  take_dpdk_complaint();
  int outcome = rte_eth_dev_reset(id_);
  if (outcome == -ENOTSUP) outcome = rte_eth_dev_stop(id_);
  if (outcome < 0) needs_reset_ = true;
  check_dpdk(outcome, "reset " + address_);
}

}  // namespace leasehold

#include "dataplane/runtime/kernel/pci.h"

#include <fmt/core.h>
#include <rte_ethdev.h>

#include <mutex>

#include "dataplane/engine/service.h"
#include "dataplane/runtime/drivers/drivers.h"
#include "dataplane/runtime/eal.h"
#include "dataplane/runtime/pci_memory.h"
#include "lease-db/error.h"

namespace leasehold {
namespace {

uint16_t find_probed(const std::string& address) {
  uint16_t id = 0;
  if (rte_eth_dev_get_port_by_name(address.c_str(), &id) == 0) return id;
  throw Error(fmt::format("DPDK has no driver for the device, or cannot open it ({}); {}",
                          dpdk_start_complaint(), see_preflight));
}

uint64_t hashable_flows(const rte_eth_dev_info& info) {
  return info.flow_type_rss_offloads & (RTE_ETH_RSS_IP | RTE_ETH_RSS_UDP | RTE_ETH_RSS_TCP);
}

// Without RSS every frame arrives on the first queue.
unsigned queues_for(const PortSpec& spec, unsigned workers, const rte_eth_dev_info& info) {
  const unsigned most = std::min(info.max_rx_queues, info.max_tx_queues);
  if (spec.queues > most) {
    throw Error(fmt::format("the device lacks {} queues; ask for {} at most", spec.queues, most));
  }
  if (spec.queues != 0) return spec.queues;
  return hashable_flows(info) != 0 ? std::min(workers, most) : 1;
}

class PciPort : public Port {
 public:
  PciPort(const PortSpec& spec, unsigned workers) : Port(spec, Driver::pci, 0) {
    device_.attach(find_probed(spec.interface));
    rte_eth_dev_info info{};
    rte_eth_dev_info_get(device_.id(), &info);
    facts_.device_driver = info.driver_name;
    facts_.queues = queues_for(spec, workers, info);
    facts_.rss = facts_.queues > 1 && hashable_flows(info) != 0;
    facts_.checksum_offload =
        spec.checksum_offload && (info.tx_offload_capa & RTE_ETH_TX_OFFLOAD_UDP_CKSUM) != 0;
    open_with_interrupts_if_any(info);
    receive_everything();
    create_twin(spec, own_mac());
  }

  uint64_t device_drops() const override { return statistics().imissed; }

  uint64_t device_errors() const override {
    const rte_eth_stats stats = statistics();
    return stats.ierrors + stats.oerrors;
  }

  LinkState follow_link() override {
    const std::scoped_lock lock(asking_);
    rte_eth_link link{};
    if (rte_eth_link_get_nowait(device_.id(), &link) != 0) return link_ = {};
    const bool up = link.link_status == RTE_ETH_LINK_UP;
    if (up != link_.up) twin()->set_carrier(up);
    const bool has_speed = up && link.link_speed != RTE_ETH_SPEED_NUM_UNKNOWN;
    return link_ = {up, has_speed ? link.link_speed : 0};
  }

  LinkState link() const override {
    const std::scoped_lock lock(asking_);
    return link_;
  }

 private:
  // No capability tells of receive interrupts: a driver without them refuses to start.
  void open_with_interrupts_if_any(const rte_eth_dev_info& info) {
    try {
      open(info, /*interrupts=*/true);
    } catch (const Error&) {
      open(info, /*interrupts=*/false);
    }
  }

  void open(const rte_eth_dev_info& info, bool interrupts) {
    rte_eth_conf settings{};
    settings.intr_conf.rxq = interrupts ? 1 : 0;
    if (facts_.checksum_offload) settings.txmode.offloads = RTE_ETH_TX_OFFLOAD_UDP_CKSUM;
    if (facts_.rss) {
      settings.rxmode.mq_mode = RTE_ETH_MQ_RX_RSS;
      settings.rx_adv_conf.rss_conf.rss_hf = hashable_flows(info);
    }
    device_.open_hardware(facts_.queues, settings, pci_receive_descriptors,
                          pci_transmit_descriptors);
    // Most drivers fill one receive ring, which leaves the buffers for a second to spare.
    facts_.lends_buffers = device_.pool(0).spare() >= pci_transmit_descriptors + max_borrowed;
    facts_.interrupts = interrupts && rte_eth_dev_rx_intr_ctl_q_get_fd(device_.id(), 0) >= 0;
  }

  // The device cannot know which groups, VLANs and further MACs the kernel takes up on the twin.
  // One that refuses, as an untrusted virtual function may, still gets its own MAC and broadcasts.
  void receive_everything() {
    rte_eth_promiscuous_enable(device_.id());
    rte_eth_allmulticast_enable(device_.id());
  }

  Mac own_mac() const {
    rte_ether_addr address{};
    rte_eth_macaddr_get(device_.id(), &address);
    return Mac::from(address.addr_bytes);
  }

  rte_eth_stats statistics() const {
    const std::scoped_lock lock(asking_);
    rte_eth_stats stats{};
    rte_eth_stats_get(device_.id(), &stats);
    return stats;
  }

  mutable std::mutex asking_;  // a driver's control calls are not thread-safe
  LinkState link_;
};

}  // namespace

std::unique_ptr<Port> open_pci(const PortSpec& spec, unsigned workers) {
  return std::make_unique<PciPort>(spec, workers);
}

}  // namespace leasehold

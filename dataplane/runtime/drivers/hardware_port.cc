#include "dataplane/runtime/drivers/hardware_port.h"

#include <rte_ethdev.h>

#include "dataplane/engine/packet_handler.h"
#include "dataplane/kernel/pci.h"
#include "dataplane/ports/sizing.h"

namespace leasehold {
namespace {

rte_eth_dev_info info_of(uint16_t id) {
  rte_eth_dev_info info{};
  rte_eth_dev_info_get(id, &info);
  return info;
}

rte_eth_stats statistics_of(uint16_t id) {
  rte_eth_stats statistics{};
  rte_eth_stats_get(id, &statistics);
  return statistics;
}

}  // namespace

HardwarePort::HardwarePort(const PortSpec& spec, const PortPlan& plan)
    : Port(spec, Driver::pci, plan.queues), devices_(spec.pci_addresses().size()) {
  facts_.bond = spec.bond;
  facts_.near_cores = cores_near(spec.pci_addresses().front());
}

void HardwarePort::choose_features(const PortSpec& spec, uint16_t driven) {
  const rte_eth_dev_info info = info_of(device_.id());
  hashed_flows_ =
      info.flow_type_rss_offloads & (RTE_ETH_RSS_IP | RTE_ETH_RSS_UDP | RTE_ETH_RSS_TCP);
  facts_.device_driver = info_of(driven).driver_name;
  facts_.queues = std::min<unsigned>({facts_.queues, info.max_rx_queues, info.max_tx_queues});
  // Without RSS every frame arrives on the first queue.
  if (hashed_flows_ == 0 && spec.queues == 0) facts_.queues = 1;
  facts_.rss = facts_.queues > 1 && hashed_flows_ != 0;
  facts_.checksum_offload =
      spec.checksum_offload && (info.tx_offload_capa & RTE_ETH_TX_OFFLOAD_UDP_CKSUM) != 0;
  rte_ether_addr address{};
  rte_eth_macaddr_get(device_.id(), &address);
  mac_ = Mac::from(address.addr_bytes);
}

void HardwarePort::start(bool interrupts) {
  rte_eth_conf settings{};
  settings.intr_conf.rxq = interrupts ? 1 : 0;
  if (facts_.checksum_offload) settings.txmode.offloads = RTE_ETH_TX_OFFLOAD_UDP_CKSUM;
  if (facts_.rss) {
    settings.rxmode.mq_mode = RTE_ETH_MQ_RX_RSS;
    settings.rx_adv_conf.rss_conf.rss_hf = hashed_flows_;
  }
  device_.set_up_hardware(facts_.queues, settings, devices_);
  // A virtual function without a MAC from its host makes up a new one at each reset.
  rte_ether_addr address = load<rte_ether_addr>(mac_.octets.data());
  rte_ether_addr present{};
  rte_eth_macaddr_get(device_.id(), &present);
  if (rte_is_same_ether_addr(&address, &present) == 0)
    rte_eth_dev_default_mac_addr_set(device_.id(), &address);
  device_.start(/*promiscuous=*/false);
  receive_everything(device_.id());
  // Most drivers fill one receive ring, which leaves the buffers for a second to spare.
  facts_.lends_buffers =
      device_.pool(0).spare() >= devices_ * pci_transmit_descriptors + max_borrowed;
  facts_.interrupts = interrupts && device_.interrupt_descriptor(0) >= 0;
}

// The device cannot know which groups, VLANs and further MACs the kernel takes up on the twin.
// One that refuses, as an untrusted virtual function may, still gets its own MAC and broadcasts.
void HardwarePort::receive_everything(uint16_t id) {
  rte_eth_promiscuous_enable(id);
  rte_eth_allmulticast_enable(id);
}

uint64_t HardwarePort::device_drops() const {
  const std::scoped_lock lock(control_);
  return statistics_of(device_.id()).imissed;
}

uint64_t HardwarePort::device_errors() const {
  const std::scoped_lock lock(control_);
  const rte_eth_stats statistics = statistics_of(device_.id());
  return statistics.ierrors + statistics.oerrors;
}

LinkState HardwarePort::read_link() {
  const std::scoped_lock lock(control_);
  rte_eth_link link{};
  if (rte_eth_link_get_nowait(device_.id(), &link) != 0) return {};
  const bool up = link.link_status == RTE_ETH_LINK_UP;
  const bool has_speed = up && link.link_speed != RTE_ETH_SPEED_NUM_UNKNOWN;
  return {up, has_speed ? link.link_speed : 0};
}

}  // namespace leasehold

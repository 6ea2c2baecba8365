#include <fmt/core.h>
#include <rte_eth_bond.h>
#include <rte_eth_bond_8023ad.h>
#include <rte_ethdev.h>

#include <algorithm>
#include <chrono>
#include <deque>
#include <utility>

#include "base/error.h"
#include "dataplane/engine/packet_handler.h"
#include "dataplane/runtime/drivers/drivers.h"
#include "dataplane/runtime/drivers/hardware_port.h"
#include "dataplane/runtime/drivers/probed_device.h"
#include "dataplane/runtime/eal.h"

namespace leasehold {
namespace {

using Time = std::chrono::steady_clock;

constexpr std::chrono::seconds pause_between_resets{2}, longest_pause{60};

struct BondedDevice {
  explicit BondedDevice(const std::string& address) : probed(address) {
    device.attach(probed.id());
  }

  Device device;
  ProbedDevice probed;
  bool is_bonded = false;  // changes only while no worker polls the bond
  Time::time_point next_reset;
  std::chrono::seconds pause_after_failed_start = pause_between_resets;
};

// PCI devices under DPDK's bonding driver. A member that is reset leaves the bond until it is back,
// and the others serve on.
class BondPort : public HardwarePort {
 public:
  BondPort(const PortSpec& spec, const PortPlan& plan) : HardwarePort(spec, plan) {
    for (const std::string& address : spec.members) members_.emplace_back(address);
    const uint16_t first = members_.front().probed.id();
    const int id = rte_eth_bond_create(unique_dpdk_name("net_bonding").c_str(),
                                       is_lacp() ? BONDING_MODE_8023AD : BONDING_MODE_ACTIVE_BACKUP,
                                       std::max(rte_eth_dev_socket_id(first), 0));
    check_dpdk(id, "create the bond");
    device_.attach(id);
    try {
      // Otherwise the bond's MAC would leave with that member.
      rte_ether_addr address{};
      rte_eth_macaddr_get(first, &address);
      check_dpdk(rte_eth_bond_mac_address_set(id, &address), "give the bond a MAC");
      for (BondedDevice& member : members_) add(member);
      choose_features(spec, first);
      start(/*interrupts=*/false);
      // The driver tells only the active member, and does not always tell its successor.
      for (const BondedDevice& member : members_) receive_everything(member.probed.id());
    } catch (const Error&) {
      device_.close();
      throw;
    }
  }

  // Before its members, which close before its pools go.
  ~BondPort() override { device_.close(); }

  LinkState read_link() override {
    LinkState link = HardwarePort::read_link();
    const std::scoped_lock lock(control_);
    follow_active_member();
    for (const BondedDevice& member : members_)
      link.members.push_back({member.probed.address(), state_of(member)});
    link.up = std::ranges::count(link.members, BondMember::State::active, &BondMember::state) != 0;
    return link;
  }

  std::string find_fault() override {
    for (BondedDevice& member : members_) {
      if (member.is_bonded && member.probed.needs_reset())
        return member.probed.address() + " was reset";
      if (!member.is_bonded && has_recovered(member))
        return member.probed.address() + " joins the bond again";
    }
    return {};
  }

  bool repair() override {
    for (BondedDevice& member : members_) {
      if (member.is_bonded && member.probed.needs_reset()) remove(member);
    }
    // A reset may take seconds, so it is left to find_fault() if another member can serve.
    const bool is_empty = std::ranges::none_of(members_, &BondedDevice::is_bonded);
    for (BondedDevice& member : members_) {
      if (!member.is_bonded && (is_empty ? has_recovered(member) : !member.probed.needs_reset()))
        add_again(member);
    }
    if (std::ranges::none_of(members_, &BondedDevice::is_bonded))
      throw Error("no member of the bond has recovered from its reset");
    follow_active_member();
    return true;
  }

  bool needs_care() const override { return true; }

  void poll(uint16_t queue) const override {
    std::array<rte_mbuf*, max_burst> burst;
    if (is_lacp()) {
      // The driver sends LACP's own frames within a burst, and wants one every 100 ms.
      rte_eth_tx_burst(device_.id(), queue, burst.data(), 0);
      return;
    }
    // A backup hears broadcasts too. They would be answered hours late, when it takes over.
    const int active = rte_eth_bond_primary_get(device_.id());
    for (const BondedDevice& member : members_) {
      if (!member.is_bonded || member.probed.id() == active) continue;
      const uint16_t count = rte_eth_rx_burst(member.probed.id(), queue, burst.data(), max_burst);
      if (count != 0) rte_pktmbuf_free_bulk(burst.data(), count);
    }
  }

 private:
  bool is_lacp() const { return facts_.bond == BondMode::lacp; }

  // The driver polls its preferred member whenever no link is up, even one that has left, and goes
  // back to it without moving the MAC. So it is told to prefer the one in use.
  void follow_active_member() {
    if (is_lacp()) return;
    const int active = rte_eth_bond_primary_get(device_.id());
    if (std::exchange(preferred_, active) != active) rte_eth_bond_primary_set(device_.id(), active);
  }

  void add(BondedDevice& member) {
    check_dpdk(rte_eth_bond_slave_add(device_.id(), member.probed.id()),
               fmt::format("add {} to the bond", member.probed.address()));
    member.is_bonded = true;
  }

  // Each try takes the whole bond out of service for a moment.
  void add_again(BondedDevice& member) {
    try {
      add(member);
      receive_everything(member.probed.id());
      member.pause_after_failed_start = pause_between_resets;
    } catch (const Error&) {
      member.probed.ask_for_reset();
      member.next_reset = Time::now() + member.pause_after_failed_start;
      member.pause_after_failed_start =
          std::min(2 * member.pause_after_failed_start, longest_pause);
    }
  }

  void remove(BondedDevice& member) {
    rte_eth_bond_slave_remove(device_.id(), member.probed.id());
    member.is_bonded = false;
  }

  // For a member that is out of the bond, which no worker touches.
  static bool has_recovered(BondedDevice& member) {
    if (!member.probed.needs_reset()) return true;
    if (Time::now() < member.next_reset) return false;
    member.next_reset = Time::now() + pause_between_resets;
    try {
      member.probed.reset();
      return true;
    } catch (const Error&) {
      return false;
    }
  }

  BondMember::State state_of(const BondedDevice& member) const {
    using enum BondMember::State;
    if (!member.is_bonded) return resetting;
    const uint16_t id = member.probed.id();
    std::array<uint16_t, RTE_MAX_ETHPORTS> linked{};
    const int count = rte_eth_bond_active_slaves_get(device_.id(), linked.data(), linked.size());
    if (std::ranges::count(std::span(linked).first(std::max(count, 0)), id) == 0) return no_link;
    if (!is_lacp()) return rte_eth_bond_primary_get(device_.id()) == id ? active : backup;
    struct rte_eth_bond_8023ad_slave_info lacp{};
    rte_eth_bond_8023ad_slave_info(device_.id(), id, &lacp);
    return (lacp.actor_state & STATE_DISTRIBUTING) != 0 ? active : no_partner;
  }

  std::deque<BondedDevice> members_;
  int preferred_ = -1;
};

}  // namespace

std::unique_ptr<Port> open_bond(const PortSpec& spec, const PortPlan& plan) {
  return std::make_unique<BondPort>(spec, plan);
}

}  // namespace leasehold

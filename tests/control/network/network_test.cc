#include <gmock/gmock.h>

#include <fstream>
#include <mutex>

#include "control/sys/network/guard_sockets.h"
#include "control/sys/network/port_interfaces.h"
#include "control/sys/network/watcher.h"
#include "dataplane/engine/worker_command.h"
#include "tests/dataplane/runtime/private_network.h"

namespace leasehold {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Not;
using Names = std::vector<std::string>;

const std::vector<KernelInterface> trunk_and_vlans = {
    {.name = "eth0", .index = 2},
    {.name = "eth1", .index = 3},
    {.name = "eth0.7", .index = 4, .parent = 2, .vlan = 7},
    {.name = "eth1.8", .index = 5, .parent = 3, .vlan = 8},
};

TEST(ListAffected, PortBringsItsOwnVlansOnly) {
  const Prefix served = *Prefix::parse("10.0.8.1/24");
  const Prefix other = *Prefix::parse("10.0.7.1/24");
  const Network network =
      sys::port_interfaces(Names{"gone", "eth1"}, trunk_and_vlans,
                           std::vector<KernelAddress>{{5, served}, {4, other}, {2, other}});
  const std::vector<Interface> expected = {
      {.name = "eth1", .kernel_index = 3, .port = 1},
      {.name = "eth1.8", .kernel_index = 5, .port = 1, .vlan = 8, .addresses = {served}}};
  EXPECT_EQ(network.interfaces, expected);
  EXPECT_EQ(network.own_addresses, (std::vector{other.address, served.address}));
}

TEST(ListAffected, VlanThatIsAPortIsServedOnceAndUntagged) {
  const std::vector<Interface> expected = {{.name = "eth0", .kernel_index = 2},
                                           {.name = "eth0.7", .kernel_index = 4, .port = 1}};
  EXPECT_EQ(sys::port_interfaces(Names{"eth0", "eth0.7"}, trunk_and_vlans, {}).interfaces,
            expected);
}

const std::vector<KernelInterface> bridged = {
    {.name = "eth0", .index = 2, .master = 3, .master_kind = "bridge"},
    {.name = "br0", .index = 3, .mac = *Mac::parse("02:00:00:00:00:03")},
    {.name = "eth0.7", .index = 4, .parent = 2, .vlan = 7},
    {.name = "br0.7", .index = 5, .parent = 3, .vlan = 7},
    {.name = "br0.8", .index = 6, .parent = 3, .vlan = 8},
};

TEST(ListAffected, BridgeSpeaksForItsMemberButForTheMembersOwnVlans) {
  const Prefix moved = *Prefix::parse("10.0.0.1/24");
  const Prefix left = *Prefix::parse("fd00::1/64");
  const std::vector<KernelAddress> addresses = {
      {2, left}, {2, *Prefix::parse("fe80::2/64")}, {3, moved}};
  const std::vector<Interface> expected = {
      {.name = "br0", .kernel_index = 3, .mac = bridged[1].mac, .addresses = {moved, left}},
      {.name = "eth0.7", .kernel_index = 4, .vlan = 7},
      {.name = "br0.8", .kernel_index = 6, .vlan = 8}};
  EXPECT_EQ(sys::port_interfaces(Names{"eth0"}, bridged, addresses).interfaces, expected);
}

TEST(ListAffected, BridgeThatIsAPortSpeaksOnlyForItself) {
  const Network network = sys::port_interfaces(Names{"eth0", "br0"}, bridged, {});
  EXPECT_EQ(std::ranges::count(network.interfaces, "br0", &Interface::name), 1);
}

using Host = PrivateNetwork;

TEST_F(Host, InterfaceIsReadAsTheKernelHasIt) {
  ip("link set server address 02:00:00:00:00:01 mtu 9000");
  ip("address add 10.0.0.1/24 dev server");
  ip("address add fd00::1/64 dev server");
  const Interface server = sys::read_network(Names{"server"}).interfaces.at(0);
  EXPECT_EQ(server.mac, Mac::parse("02:00:00:00:00:01"));
  EXPECT_EQ(server.mtu, 9000);
  EXPECT_THAT(server.addresses, Contains(*Prefix::parse("10.0.0.1/24")));
  EXPECT_THAT(server.addresses, Contains(*Prefix::parse("fd00::1/64")));
}

TEST_F(Host, WatcherTellsOfChangesEvenFromBeforeItsStart) {
  std::mutex mutex;
  Network told = sys::read_network(Names{"server"});
  const auto hears = [&](const std::function<bool()>& condition) {
    return eventually([&] {
      const std::lock_guard lock(mutex);
      return condition();
    });
  };
  ip("address add 10.0.0.1/24 dev server");
  const sys::NetworkWatcher watcher([] { return Names{"server"}; }, told,
                                    [&](const Network& network) {
                                      const std::lock_guard lock(mutex);
                                      told = network;
                                    });
  EXPECT_TRUE(hears([&] { return std::ranges::any_of(told.own_addresses, &Address::is_v4); }));
  ip("link set server down");
  EXPECT_TRUE(hears([&] { return !told.interfaces.at(0).up; }));
  ip("link delete server");
  EXPECT_TRUE(hears([&] { return told.interfaces.empty(); }));
}

std::string joined_groups() {
  std::ifstream file("/proc/thread-self/net/igmp6");
  return {std::istreambuf_iterator<char>(file), {}};
}

TEST_F(Host, GuardsJoinTheServersGroupsWhileTheInterfaceIsServed) {
  sys::GuardSockets guards;
  guards.follow(sys::read_network(Names{"server"}));
  EXPECT_THAT(joined_groups(), HasSubstr("ff020000000000000000000000010002"));
  EXPECT_THAT(joined_groups(), HasSubstr("ff050000000000000000000000010003"));
  guards.follow({});
  EXPECT_THAT(joined_groups(), Not(HasSubstr("ff020000000000000000000000010002")));
}

TEST_F(Host, ServersCoexistOnDifferentInterfacesOnly) {
  sys::GuardSockets first;
  sys::GuardSockets second;
  first.follow(sys::read_network(Names{"server"}));
  EXPECT_NO_THROW(second.follow(sys::read_network(Names{"client"})));

  const Network both = sys::read_network(Names{"server", "client"});
  EXPECT_THAT(error_of([&] { second.follow(both); }),
              HasSubstr("cannot hold UDP port 67 on server: another DHCP server"));
  first.follow({});
  EXPECT_NO_THROW(second.follow(both));
}

}  // namespace
}  // namespace leasehold

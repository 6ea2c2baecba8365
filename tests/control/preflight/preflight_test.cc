#include <gmock/gmock.h>
#include <sys/fsuid.h>

#include "dataplane/ports/sizing.h"
#include "tests/control/preflight/fake_machine.h"

namespace leasehold::daemon::preflight {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

using Preflight = FakeMachine;

TEST_F(Preflight, ReadyMachinePassesEveryCheck) {
  EXPECT_THAT(complaints(), IsEmpty());
  EXPECT_TRUE(report().passed());
  for (const char* topic :
       {"iommu", "binding", "hugepages", "memlock", "privileges", "cores", "memory", "data-dir"})
    EXPECT_THAT(report().text(), HasSubstr(fmt::format("ok       {}", topic)));
}

TEST_F(Preflight, EmptyTreeFailsWithoutThrowing) {
  for (const char* top : {"/sys", "/proc", "/dev"}) remove(top);
  EXPECT_FALSE(report().passed());
}

TEST_F(Preflight, DiskControllerIsNeverOfferedForBinding) {
  add_device("0000:00:17.0", "ahci", "2", "0x010601");
  ports[0].interface = "0000:00:17.0";
  EXPECT_THAT(complaints(), ElementsAre(failure("no network card at 0000:00:17.0; this machine "
                                                "has these: 0000:3b:00.0")));
}

TEST_F(Preflight, KernelInterfaceNeedsNothingOfVfio) {
  for (const char* unneeded : {"/sys/bus", "/dev"}) remove(unneeded);
  set_hugepages(0, 0);
  machine.interfaces = {{.name = "eth1"}};
  ports = {{"eth1", Driver::automatic}};
  EXPECT_THAT(complaints(), IsEmpty());
}

TEST_F(Preflight, EveryPortIsChecked) {
  machine.interfaces = {{.name = "a;b'$c", .up = false}, {.name = "tun0", .ethernet = false}};
  ports = {{"a;b'$c", Driver::af_packet}, {"tun0"}, {"eth9", Driver::af_xdp}, {"w", Driver::tap}};
  remove("/dev/net/tun");
  EXPECT_THAT(complaints(), ElementsAre(failure("is down"), R"(ip link set dev 'a;b'\''$c' up)",
                                        failure("not an Ethernet"), failure("no interface eth9"),
                                        failure("/dev/net/tun is missing"), "modprobe tun",
                                        "chmod 0666 /dev/net/tun"));
}

TEST_F(Preflight, LineBreakInANameMakesNoCommand) {
  ports = {{"x\n    reboot"}};
  EXPECT_THAT(report().text(), HasSubstr("no interface x?    reboot"));
}

TEST(ShellWord, ComesBackFromAShellUnchanged) {
  for (const std::string text : {"", "eth0", "a b", "it's", "$(echo x)`echo y`", "*\n\\\"~#"}) {
    FILE* shell = popen(("printf '<%s>' " + shell_word(text)).c_str(), "r");
    std::array<char, 64> echoed{};
    const size_t size = fread(echoed.data(), 1, echoed.size(), shell);
    pclose(shell);
    EXPECT_EQ(std::string(echoed.data(), size), "<" + text + ">");
  }
}

class NoIommu : public FakeMachine {
 protected:
  NoIommu() {
    remove(device(card) / "iommu_group");
    bind(card, "ixgbe");
  }
};

TEST_F(NoIommu, IntelsIsAskedForAtBootAndTheCardKeepsItsDriverMeanwhile) {
  write("/sys/firmware/acpi/tables/DMAR", "");
  EXPECT_THAT(complaints(),
              ElementsAre(failure("reboot"), "mkdir -p /etc/default/grub.d",
                          R"(echo 'GRUB_CMDLINE_LINUX="$GRUB_CMDLINE_LINUX intel_iommu=on"')"
                          " > /etc/default/grub.d/leasehold-iommu.cfg",
                          "update-grub", failure("enable the IOMMU first")));
}

TEST_F(NoIommu, ParameterThatTurnsItOffIsRemoved) {
  write("/proc/cmdline", "ro amd_iommu=off quiet");
  EXPECT_THAT(complaints(), Contains(R"(sed -i 's/\bamd_iommu=off//' /etc/default/grub)"));
}

TEST_F(NoIommu, FirmwareIsBlamedIfItDescribesNone) {
  EXPECT_THAT(complaints(), ElementsAre(failure("firmware"), failure("enable the IOMMU first")));
}

using Group = FakeMachine;

TEST_F(Group, MadeUpByUnsafeModeIsNoIommu) {
  write("/sys/kernel/iommu_groups/7/name", "vfio-noiommu");
  EXPECT_THAT(complaints(), ElementsAre(failure("no IOMMU")));
}

TEST_F(Group, BridgesAndIdleDevicesDoNotBlockIt) {
  add_device("0000:3a:00.0", "pcieport", "7", "0x060400");
  add_device("0000:3b:00.1", "ixgbe");
  remove(device("0000:3b:00.1") / "driver");
  EXPECT_THAT(complaints(), IsEmpty());
}

TEST_F(Group, OnlyANetworkCardThatBlocksItIsOfferedForUnbinding) {
  add_device("0000:3b:00.1", "ixgbe");
  add_device("0000:3c:00.0", "nvme", "7", "0x010802");
  EXPECT_THAT(complaints(),
              ElementsAre(failure("with 0000:3b:00.1, which ixgbe drives"),
                          "echo 0000:3b:00.1 > /sys/bus/pci/devices/0000:3b:00.1/driver/unbind",
                          failure("with 0000:3c:00.0, which nvme drives")));
}

TEST_F(Group, MemberThatIsAPortTooIsUnboundOnlyOnce) {
  add_device("0000:3b:00.1", "ixgbe");
  ports.push_back({"0000:3b:00.1", Driver::pci});
  EXPECT_THAT(complaints(), Contains(HasSubstr("unbind")).Times(1));
}

class Binding : public FakeMachine {
 protected:
  Binding() {
    bind(card, "ixgbe");
    write(device(card) / "net/eth1/ifindex", "3");
    machine.interfaces = {{"eth0", 2}, {"eth1", 3}, {"bond0", 4}, {"bond0.5", 5}};
    machine.addresses = {{2, *Prefix::parse("192.0.2.9/24")}, {3, *Prefix::parse("fe80::1/64")}};
    write("/proc/net/ipv6_route", route6("fe80", "40") + "\n" + route6("ff00", "08"));
  }

  static std::string route6(std::string_view start, std::string_view length) {
    return fmt::format("{0:0<32} {1} {2:032} 00 {2:032} 00000100 00000001 00000000 00000001  eth1",
                       start, length, 0);
  }
};

TEST_F(Binding, IdleCardIsMovedToVfio) {
  remove("/sys/bus/pci/drivers/vfio-pci");
  EXPECT_THAT(complaints(),
              ElementsAre(failure("bound to ixgbe"), "modprobe vfio-pci",
                          "echo vfio-pci > /sys/bus/pci/devices/0000:3b:00.0/driver_override",
                          "echo 0000:3b:00.0 > /sys/bus/pci/devices/0000:3b:00.0/driver/unbind",
                          "echo 0000:3b:00.0 > /sys/bus/pci/drivers_probe"));
}

TEST_F(Binding, CardWithNoDriverIsNotUnbound) {
  remove(device(card) / "driver");
  EXPECT_THAT(complaints(), ElementsAre(failure("no driver"), HasSubstr("driver_override"),
                                        HasSubstr("drivers_probe")));
}

TEST_F(Binding, AddressOnAVlanOfItsBondIsWarnedOfBeforeTheCommands) {
  write("/sys/class/net/eth1/upper_bond0", "");
  write("/sys/class/net/bond0/upper_bond0.5", "");
  machine.addresses.push_back({5, *Prefix::parse("10.5.0.2/24")});
  EXPECT_THAT(complaints().at(0), warning("carries 10.5.0.2/24 on bond0.5;"));
}

TEST_F(Binding, DefaultRouteThroughAVirtioCardIsWarnedOf) {
  remove(device(card) / "net");
  write(device(card) / "virtio2/net/eth1/ifindex", "3");
  write("/proc/net/route", "eth1\t00000000\t0100000A\t0003\t0\t0\t0\t00000000\t0\t0\t0");
  EXPECT_THAT(complaints().at(0), warning("carries the default route through eth1;"));
}

TEST_F(Binding, Ipv6RouteIsWarnedOf) {
  write("/proc/net/ipv6_route", route6("fd00", "40"));
  EXPECT_THAT(complaints().at(0), warning("carries routes through eth1;"));
}

class Hugepages : public FakeMachine {
 protected:
  uint64_t pages(uint64_t cards = 1) const {
    return (cards * needs_of(ports[0], server.workers, server.workers).heap_bytes + (2 << 20) -
            1) >>
           21;
  }
  uint64_t bytes() const { return pages() << 21; }

  static std::string resize(const std::string& path, uint64_t total) {
    return fmt::format("echo {} > {}/nr_hugepages", total, path);
  }
};

TEST_F(Hugepages, PoolOfTheCardsNodeGrowsByWhatIsMissing) {
  set_hugepages(100, pages() - 1);
  EXPECT_THAT(complaints(), ElementsAre(failure("on NUMA node 1"), resize(pool(1), 101)));
  set_hugepages(101, pages());
  EXPECT_THAT(complaints(), IsEmpty());
}

TEST_F(Hugepages, ThoseOfAnotherNodeAreOnlySlower) {
  set_pool(pool(1), 0, 0);
  EXPECT_THAT(complaints(), ElementsAre(warning("slower"), resize(pool(1), pages())));
}

TEST_F(Hugepages, CardsOfOneNodeAddUp) {
  add_device("0000:5e:00.0", "vfio-pci");
  ports.push_back({"0000:5e:00.0", Driver::pci});
  set_hugepages(pages(), pages());
  EXPECT_THAT(complaints(), ElementsAre(failure("needed"), resize(pool(1), pages(2))));
}

TEST_F(Hugepages, CardWithNoNodeTakesAnyThatAreNotReserved) {
  write(device(card) / "numa_node", "-1");
  EXPECT_THAT(complaints(), IsEmpty());
  write(Path(whole_pool) / "resv_hugepages", "1024");
  EXPECT_THAT(complaints(), ElementsAre(failure("0 free"), resize(whole_pool, 1024 + pages())));
}

TEST_F(Hugepages, GiganticPageServesAndIsLockedWhole) {
  set_hugepages(0, 0);
  set_pool("/sys/devices/system/node/node1/hugepages/hugepages-1048576kB", 1, 1);
  run_as({.effective = "3400"});
  EXPECT_THAT(complaints(), ElementsAre(failure("must lock 1024 MiB"), HasSubstr("prlimit")));
}

TEST_F(Hugepages, LimitOnLockingCountsOnlyWithoutTheCapability) {
  run_as({.effective = "3400", .memlock = std::to_string(bytes() - 1)});
  EXPECT_THAT(complaints(), ElementsAre(failure("the limit is"),
                                        fmt::format("prlimit --pid $$ --memlock={}", bytes())));
  for (const std::string& limit : {std::to_string(bytes()), std::string("unlimited")}) {
    run_as({.effective = "3400", .memlock = limit});
    EXPECT_THAT(complaints(), IsEmpty());
  }
}

using Cores = FakeMachine;

TEST_F(Cores, TooManyWorkersAreOnlyAWarning) {
  server.workers = 9;
  EXPECT_THAT(complaints(), ElementsAre(warning("8 usable cores for 9 workers; set workers = 8"),
                                        warning("node 1, where 0000:3b:00.0 is; set workers = 4")));
  EXPECT_TRUE(report().passed());
}

TEST_F(Cores, AffinityIsMovedToTheCardsNode) {
  server.workers = 2;
  run_as({.cores = "0,2-4"});
  EXPECT_THAT(complaints(), ElementsAre(warning("1 usable core for 2 workers on NUMA node 1"),
                                        "taskset -pc 4-7 $$"));
}

TEST_F(Cores, KernelInterfaceHasANodeToo) {
  machine.interfaces = {{.name = "eth1"}};
  ports = {{"eth1"}};
  write("/sys/class/net/eth1/device/numa_node", "0");
  run_as({.cores = "4-7"});
  EXPECT_THAT(complaints(), ElementsAre(warning("node 0, where eth1 is"), "taskset -pc 0-3 $$"));
}

TEST_F(Cores, ListedOnesMustBeOnlineAndInTheCpuset) {
  write("/sys/devices/system/cpu/cpu5/online", "0");
  write("/proc/self/cgroup", "0::/system.slice/leasehold.service");
  write("/sys/fs/cgroup/system.slice/cpuset.cpus.effective", "0-4,6");
  run_as({.cores = "0"});
  server.cores = {4, 5, 7};
  EXPECT_THAT(complaints(), ElementsAre(failure("core 5 is offline"),
                                        "echo 1 > /sys/devices/system/cpu/cpu5/online",
                                        failure("choose `cores` from 0-4,6")));
}

TEST_F(Cores, ListedOneFarFromTheCardIsWarnedOf) {
  server.cores = {3, 4};
  EXPECT_THAT(complaints(), ElementsAre(warning("that node has 4-7")));
}

class Privileges : public FakeMachine {
 protected:
  static constexpr char network_only[] = "3400";  // NET_BIND_SERVICE, NET_ADMIN and NET_RAW
};

TEST_F(Privileges, CommandKeepsTheCapabilitiesThatAreHeld) {
  serve(Driver::af_packet);
  run_as({.effective = "1400"});
  link("/proc/self/exe", "/opt/my tools/leasehold");
  EXPECT_THAT(complaints(), ElementsAre(failure("lacks cap_net_raw;"),
                                        "setcap cap_net_bind_service,cap_net_admin,cap_net_raw+ep "
                                        "'/opt/my tools/leasehold'"));
}

TEST_F(Privileges, XdpsAreNeededByAfXdpAlone) {
  run_as({.effective = network_only});
  serve(Driver::af_xdp);
  EXPECT_THAT(complaints().at(0), failure("lacks cap_ipc_lock,cap_bpf;"));
  serve(Driver::automatic);
  EXPECT_THAT(complaints(), IsEmpty());
}

TEST_F(Privileges, SetcapIsNotOfferedWhereItCannotWork) {
  serve(Driver::af_xdp);
  run_as({.effective = network_only, .bounding = network_only});
  EXPECT_THAT(complaints(), ElementsAre(failure("--cap-add")));
  run_as({.effective = network_only, .no_new_privileges = true});
  EXPECT_THAT(complaints(), ElementsAre(failure("AmbientCapabilities=")));
}

TEST_F(Privileges, RootOfAUserNamespaceHasNoXdp) {
  serve(Driver::af_xdp);
  write("/proc/self/uid_map", "         0       1000          1");
  EXPECT_THAT(complaints(), ElementsAre(failure("lacks cap_ipc_lock,cap_bpf;")));
}

TEST_F(Privileges, LowPortsMayBeOpenToAll) {
  serve(Driver::af_packet);
  run_as({.effective = "3000"});
  EXPECT_FALSE(report().passed());
  write("/proc/sys/net/ipv4/ip_unprivileged_port_start", "0");
  EXPECT_TRUE(report().passed());
}

TEST_F(Privileges, GroupsFileIsGivenToTheUser) {
  run_as({.user = 998});
  for (const char* file : {"/dev/net/tun", "/dev/vfio/vfio", "/var/lib/leasehold"})
    permissions(at(file), std::filesystem::perms(0777));
  permissions(at("/dev/vfio/7"), std::filesystem::perms::none);
  const int user = setfsuid(998);  // root would get in anyway
  const auto lines = complaints();
  setfsuid(user);
  EXPECT_THAT(lines, ElementsAre(failure("/dev/vfio/7 is closed"), "chown 998 /dev/vfio/7"));
}

TEST_F(Privileges, GroupsFileIsForeseenBeforeBinding) {
  run_as({.user = 998});
  bind(card, "ixgbe");
  remove("/dev/vfio/7");
  EXPECT_EQ(complaints().back(), "chown 998 /dev/vfio/7");
}

TEST_F(Privileges, FileOfADeviceThatTheKernelHasIsMade) {
  remove("/dev/net");
  write("/sys/class/misc/tun/dev", "10:200");
  EXPECT_THAT(complaints(),
              ElementsAre(failure("/dev/net/tun is missing"), "mkdir -p /dev/net",
                          "mknod -m 0600 /dev/net/tun c 10 200", "chmod 0666 /dev/net/tun"));
}

}  // namespace
}  // namespace leasehold::daemon::preflight

#include "tests/control/preflight/fake_machine.h"

namespace leasehold::daemon::preflight {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// A ConnectX-5 as the kernel leaves it, on a machine without an IOMMU or VFIO.
class Nvidia : public FakeMachine {
 protected:
  Nvidia() {
    write(device(card) / "vendor", "0x15b3");
    write(device(card) / "device", "0x1017");
    write(device(card) / "net/eth1/ifindex", "3");
    write(device(card) / "infiniband_verbs/uverbs1/dev", "231:193");
    write("/dev/infiniband/uverbs1", "");
    bind(card, "mlx5_core");
    for (const Path& unneeded : {device(card) / "iommu_group", Path("/dev/vfio")}) remove(unneeded);
    machine.interfaces = {{"eth1", 3}};
    machine.addresses = {{3, *Prefix::parse("fe80::1/64")}};
  }
};

TEST_F(Nvidia, PassesOnTheKernelsDriver) { EXPECT_THAT(complaints(), IsEmpty()); }

TEST_F(Nvidia, OnVfioIsGivenBackToTheKernel) {
  bind(card, "vfio-pci");
  EXPECT_THAT(complaints(),
              ElementsAre(failure("stay on the kernel's mlx5_core"), "modprobe mlx5_core",
                          "echo '' > /sys/bus/pci/devices/0000:3b:00.0/driver_override",
                          "echo 0000:3b:00.0 > /sys/bus/pci/devices/0000:3b:00.0/driver/unbind",
                          "echo 0000:3b:00.0 > /sys/bus/pci/drivers_probe"));
}

TEST_F(Nvidia, NeedsItsVerbsDevice) {
  remove("/dev/infiniband");
  EXPECT_THAT(complaints(), ElementsAre(failure("uverbs1 is missing"), "mkdir -p /dev/infiniband",
                                        "mknod -m 0600 /dev/infiniband/uverbs1 c 231 193",
                                        "chmod 0666 /dev/infiniband/uverbs1"));
  remove(device(card) / "infiniband_verbs");
  EXPECT_THAT(complaints(), ElementsAre(failure("no verbs"), "modprobe -a ib_uverbs mlx5_ib"));
}

TEST_F(Nvidia, ThatTheHostUsesIsRefused) {
  machine.interfaces.push_back({.name = "eth1.5", .index = 4, .parent = 3});
  EXPECT_THAT(complaints(), ElementsAre(failure("eth1 carries eth1.5")));
  machine.interfaces = {{.name = "eth1", .index = 3, .master = 4}, {"bond0", 4}};
  EXPECT_THAT(complaints(), ElementsAre(failure("eth1 is a member of bond0")));
  machine.addresses.push_back({3, *Prefix::parse("192.0.2.9/24")});
  EXPECT_THAT(complaints(), ElementsAre(failure("eth1 has the address 192.0.2.9/24")));
}

class E810 : public FakeMachine {
 protected:
  E810() {
    write(device(card) / "vendor", "0x8086");
    write(device(card) / "device", "0x159b");
  }
};

TEST_F(E810, NeedsItsPackageUncompressedOrSafeMode) {
  EXPECT_THAT(complaints(), ElementsAre(failure("needs /lib/firmware/intel/ice/ddp/ice.pkg")));
  write("/lib/firmware/intel/ice/ddp/ice.pkg.zst", "");
  EXPECT_THAT(complaints(), ElementsAre(failure("compressed"),
                                        "zstdcat /lib/firmware/intel/ice/ddp/ice.pkg.zst > "
                                        "/lib/firmware/intel/ice/ddp/ice.pkg"));
  ports[0].devargs = "rx_low_latency=1,safe-mode-support=1";
  EXPECT_THAT(complaints(), ElementsAre(warning("safe mode")));
  write("/lib/firmware/updates/intel/ice/ddp/ice.pkg", "");
  EXPECT_THAT(complaints(), IsEmpty());
}

TEST_F(E810, VirtualFunctionNeedsNoPackage) {
  write(device(card) / "device", "0x1889");
  EXPECT_THAT(complaints(), IsEmpty());
}

using Bond = FakeMachine;

TEST_F(Bond, EachMemberIsCheckedAndHasItsPages) {
  add_device("0000:3b:00.1", "ixgbe", "8");
  set_hugepages(20, 20);
  EXPECT_THAT(complaints(), IsEmpty());
  ports = {{.interface = "both",
            .driver = Driver::pci,
            .bond = BondMode::lacp,
            .members = {card, "0000:3b:00.1"}}};
  EXPECT_THAT(report().text(), HasSubstr("0000:3b:00.0 is bound to vfio-pci"));
  EXPECT_THAT(report().text(), HasSubstr("0000:3b:00.1 is bound to ixgbe"));
  EXPECT_THAT(report().text(), HasSubstr("35 pages of 2 MiB are needed"));
}

}  // namespace
}  // namespace leasehold::daemon::preflight

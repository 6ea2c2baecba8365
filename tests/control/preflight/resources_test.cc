#include <sys/fsuid.h>

#include "base/error.h"
#include "tests/control/preflight/fake_machine.h"

namespace leasehold::daemon::preflight {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::IsEmpty;

using Resources = FakeMachine;

TEST_F(Resources, QueuesOfAfXdpMustFitTheMemoryOfTheMachineAndOfTheControlGroup) {
  serve(Driver::af_xdp);
  machine.xdp_queues = [](const std::string&) { return 256; };
  EXPECT_THAT(complaints(), IsEmpty());
  write("/proc/self/cgroup", "0::/system.slice/leasehold.service");
  write("/sys/fs/cgroup/system.slice/leasehold.service/memory.max", "max");
  write("/sys/fs/cgroup/system.slice/memory.max", "2147483648");
  EXPECT_THAT(complaints(), ElementsAre(failure("2048 MiB are available")));
  write("/proc/meminfo", "MemAvailable:   1048576 kB");
  EXPECT_THAT(complaints(), ElementsAre(failure("1024 MiB are available")));
}

TEST_F(Resources, WhatKeepsAfXdpFromADeviceIsNamed) {
  serve(Driver::af_xdp);
  machine.interfaces[0].xdp_program = 17;
  EXPECT_THAT(complaints(), ElementsAre(warning("XDP program 17")));
  machine.xdp_queues = [](const std::string&) -> unsigned { throw Error("receive-only queues"); };
  EXPECT_THAT(complaints(), ElementsAre(failure("eth1: receive-only queues")));
  machine.interfaces[0].master_kind = "bond";
  EXPECT_THAT(complaints(), ElementsAre(failure("member of a bond")));
  ports[0].driver = Driver::automatic;
  EXPECT_THAT(complaints(), IsEmpty());
}

TEST_F(Resources, DpdksLimitsAreFailuresAndFewerQueuesAWarning) {
  serve(Driver::automatic, 33);
  EXPECT_THAT(complaints(), ElementsAre(failure("DPDK takes 32")));
  serve(Driver::af_xdp, 5);
  machine.xdp_queues = [](const std::string&) { return 256; };
  EXPECT_THAT(complaints(), ElementsAre(failure("1280 queues")));
  ports = {{"wire", Driver::tap, 5}};
  EXPECT_THAT(complaints(), ElementsAre(warning("wire gets 4 queues")));
}

TEST_F(Resources, SmallestRingsAndAllSocketsMustBeAllowed) {
  serve(Driver::automatic, 32);
  for (PortSpec& port : ports) port.queues = 256;
  run_as({.effective = "3400"});
  EXPECT_THAT(complaints(), Contains("prlimit --pid $$ --memlock=67108864"));
  write("/proc/self/limits", "Max open files 1024 1024 files");
  EXPECT_THAT(complaints(), Contains("prlimit --pid $$ --nofile=3072"));
}

using DataDirectory = FakeMachine;

TEST_F(DataDirectory, ThatIsMissingIsJudgedByItsParent) {
  server.data_dir = "/var/lib/new/store";
  EXPECT_THAT(complaints(), IsEmpty());
  write("/var/lib/new", "");
  EXPECT_THAT(complaints(), ElementsAre(failure("/var/lib/new is not a directory")));
}

TEST_F(DataDirectory, MustBeLocalWritableAndRoomy) {
  disk.free_bytes = 100 << 20;
  EXPECT_THAT(complaints(), ElementsAre(warning("has 100 MiB free")));
  disk.type = TMPFS_MAGIC;
  EXPECT_THAT(complaints(), ElementsAre(warning("a reboot forgets")));
  disk.free_bytes = 1 << 20;
  EXPECT_THAT(complaints(), ElementsAre(failure("has 1 MiB free")));
  disk.type = NFS_SUPER_MAGIC;
  EXPECT_THAT(complaints(), ElementsAre(failure("network file system")));
  disk.is_read_only = true;
  EXPECT_THAT(complaints(), ElementsAre(failure("read-only")));
}

TEST_F(DataDirectory, ThatHasLostItsStoreFails) {
  write("/var/lib/leasehold/used", "");
  EXPECT_THAT(complaints(), ElementsAre(failure("lost its data.mdb")));
}

TEST_F(DataDirectory, OfAnEarlierRunAsRootIsGivenToTheUser) {
  serve(Driver::automatic);
  run_as({.user = 998});
  write("/var/lib/leasehold/data.mdb", "");
  const auto as_user = [&] {
    const int user = setfsuid(998);
    std::vector<std::string> lines = complaints();
    setfsuid(user);
    return lines;
  };
  using std::filesystem::perms;
  permissions(at("/var/lib/leasehold/data.mdb"), perms(0440));
  permissions(at("/var/lib/leasehold"), perms(0555));
  EXPECT_THAT(as_user(),
              ElementsAre(failure("/var/lib/leasehold is closed"),
                          "install -d -m 0750 -o 998 /var/lib/leasehold",
                          failure("data.mdb is closed"), "chown 998 /var/lib/leasehold/data.mdb"));
  permissions(at("/var/lib/leasehold"), perms(0755));
}

}  // namespace
}  // namespace leasehold::daemon::preflight

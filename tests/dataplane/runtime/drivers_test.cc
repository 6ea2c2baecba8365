#include <arpa/inet.h>
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <gmock/gmock.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <poll.h>
#include <sys/un.h>

#include <atomic>
#include <filesystem>

#include "dataplane/kernel/interfaces.h"
#include "dataplane/kernel/own_sockets.h"
#include "tests/dataplane/runtime/echo.h"
#include "tests/dataplane/runtime/private_network.h"

namespace leasehold {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Ne;

// A packet socket on the far end of a wire.
class Peer {
 public:
  explicit Peer(const std::string& interface) {
    const sockaddr_ll address = {.sll_family = AF_PACKET,
                                 .sll_protocol = htons(ETH_P_ALL),
                                 .sll_ifindex = static_cast<int>(find_interface(interface).index)};
    EXPECT_EQ(bind(socket_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address), 0);
  }

  // A veth refuses frames for a moment after XDP has changed on its peer.
  void send(Bytes frame) const {
    EXPECT_TRUE(eventually([&] { return write(socket_.get(), frame.data(), frame.size()) > 0; }));
  }

  // Empty if none comes. The kernel takes a VLAN tag out of the frame.
  Buffer next(const std::function<bool(Bytes)>& wanted) const {
    for (pollfd input = {socket_.get(), POLLIN}; poll(&input, 1, 20'000) == 1;) {
      Buffer frame(2048);
      frame.resize(std::max<ssize_t>(read(socket_.get(), frame.data(), frame.size()), 0));
      if (frame.size() >= ETH_HLEN && wanted(frame)) return frame;
    }
    return {};
  }

  Buffer next_probe() const {
    return next([](Bytes frame) { return frame[0] == 0xff && frame.size() > 100; });
  }

 private:
  Descriptor socket_{socket(AF_PACKET, SOCK_RAW | SOCK_CLOEXEC, 0)};
};

PortSpec shared(Driver driver) { return {.interface = "server", .driver = driver}; }

PortSpec tap() {
  return {.interface = "wire",
          .driver = Driver::tap,
          .addresses = {*Prefix::parse("10.0.0.1/24"), *Prefix::parse("fd00::1/64")}};
}

class EachDriver : public PrivateNetwork, public testing::WithParamInterface<Driver> {
 protected:
  void SetUp() override {
    PrivateNetwork::SetUp();
    if (IsSkipped()) return;
    const bool own_wire = GetParam() == Driver::tap;
    if (!own_wire) ip("address add 10.0.0.1/24 dev server");
    server_.emplace(std::vector{own_wire ? tap() : shared(GetParam())}, 2);
    server_->start();
    peer_.emplace(own_wire ? "wire" : "client");
  }

  void TearDown() override {
    server_.reset();
    PrivateNetwork::TearDown();
  }

  PortCounters counters() const { return server_->runtime.counters(0); }

  std::optional<EchoServer> server_;
  std::optional<Peer> peer_;
};

TEST_P(EachDriver, KeepsAnsweringPastACycleOfThePool) {
  constexpr uint32_t window = 40;
  for (uint32_t serial = 0; serial < 20'000; serial += window) {
    for (uint32_t index = 0; index < window; ++index) {
      peer_->send(Probe{.serial = serial + index, .owner = uint8_t(index % 2)}.frame());
    }
    for (uint32_t index = 0; index < window; ++index) {
      ASSERT_EQ(peer_->next_probe().size(), Probe{}.size) << "after " << serial;
    }
  }
  EXPECT_EQ(counters().received, 20'000U);
}

TEST_P(EachDriver, TakesDhcpOfBothFamiliesTaggedOrNotAndNothingElse) {
  Buffer later_fragment = Probe{}.frame();
  later_fragment[14 + 7] = 1;
  uint32_t taken = 0;
  for (const Family family : {Family::v4, Family::v6}) {
    for (const uint16_t vlan : {0, 7}) {
      for (const uint16_t port : {67, 547, 4011}) {
        peer_->send(later_fragment);
        peer_->send(Probe{.family = family, .udp_port = 69, .vlan = vlan}.frame());
        peer_->send(Probe{++taken, 0, family, port, vlan, 1514}.frame());
        const Buffer echo = peer_->next_probe();
        ASSERT_EQ(echo.size(), vlan != 0 ? 1510U : 1514U);
        EXPECT_EQ(Probe::serial_of(echo), taken);
      }
    }
  }
  EXPECT_EQ(counters().received, taken);
}

TEST_P(EachDriver, LeavesArpToTheKernel) {
  peer_->send(
      *parse_hex("ffffffffffff020000000009080600010800060400010200000000090a000009"
                 "0000000000000a000001"));
  const Buffer reply = peer_->next([](Bytes frame) { return load_be16(&frame[12]) == ETH_P_ARP; });
  ASSERT_FALSE(reply.empty());
  if (GetParam() == Driver::tap) {
    EXPECT_EQ(reply.size(), size_t{ETH_ZLEN});
  }
  EXPECT_EQ(Mac::from(&reply[6]), find_interface(server_->runtime.ports()[0].kernel_interface).mac);
}

INSTANTIATE_TEST_SUITE_P(Drivers, EachDriver,
                         testing::Values(Driver::af_xdp, Driver::af_packet, Driver::tap));

using Ports = PrivateNetwork;

TEST_F(Ports, AutoTakesAfPacketAndAttachesNothing) {
  const EchoServer server({shared(Driver::automatic)});
  EXPECT_EQ(server.runtime.ports()[0].driver, Driver::af_packet);
  EXPECT_EQ(find_interface("server").xdp_program, 0U);
}

TEST_F(Ports, XdpDetachesItsFilterOnClosing) {
  {
    const EchoServer server({shared(Driver::af_xdp)});
    EXPECT_NE(find_interface("server").xdp_program, 0U);
  }
  EXPECT_EQ(find_interface("server").xdp_program, 0U);
}

TEST_F(Ports, XdpReopensAtOnce) {
  for (uint32_t serial = 0; serial < 3; ++serial) {
    EchoServer server({shared(Driver::af_xdp)});
    server.start();
    const Peer peer("client");
    peer.send(Probe{serial}.frame());
    EXPECT_EQ(peer.next_probe(), Probe{serial}.frame());
  }
}

TEST_F(Ports, XdpWaitsForAQueueThatIsStillBound) {
  Descriptor lingering;
  {
    const EchoServer dying({shared(Driver::af_xdp)});
    lingering = Descriptor(fcntl(own_sockets(AF_XDP).begin()->second, F_DUPFD_CLOEXEC, 900));
  }
  std::atomic<int> refusals = 0;
  const auto count_refusals = [&](std::string_view line) {
    if (line.find("create xsk") != line.npos && ++refusals == 3) lingering = Descriptor();
  };
  Echo echo(0);
  Runtime runtime({.ports = {shared(Driver::af_xdp)}, .log = count_refusals});
  runtime.start(std::array<PacketHandler*, 1>{&echo});
  EXPECT_GE(refusals, 3);
  const Peer peer("client");
  peer.send(Probe{}.frame());
  EXPECT_EQ(peer.next_probe(), Probe{}.frame());
}

TEST_F(Ports, XdpRefusesQueuesThatItCannotBind) {
  ip("link add many up numrxqueues 4 numtxqueues 4 type veth peer numrxqueues 4 numtxqueues 4");
  EXPECT_THAT(error_of([] { EchoServer({{"many", Driver::af_xdp}}); }),
              AllOf(HasSubstr("port many: the device has receive-only"), HasSubstr("af-packet")));
}

void attach_passing_program(const char* name) {
  const std::array<bpf_insn, 2> pass = {
      {{.code = BPF_ALU64 | BPF_MOV | BPF_K, .imm = XDP_PASS}, {.code = BPF_JMP | BPF_EXIT}}};
  const Descriptor program(bpf_prog_load(BPF_PROG_TYPE_XDP, name, "", pass.data(), 2, nullptr));
  ASSERT_EQ(bpf_xdp_attach(find_interface("server").index, program.get(), 0, nullptr), 0);
}

TEST_F(Ports, StrangersXdpProgramStays) {
  attach_passing_program("firewall");
  const uint32_t program = find_interface("server").xdp_program;
  EXPECT_THAT(error_of([] { EchoServer({shared(Driver::af_xdp)}); }), HasSubstr("af-packet"));
  EXPECT_EQ(EchoServer({shared(Driver::automatic)}).runtime.ports()[0].driver, Driver::af_packet);
  EXPECT_EQ(find_interface("server").xdp_program, program);
}

TEST_F(Ports, ClosingLeavesTheProgramThatReplacedTheFilter) {
  std::optional<EchoServer> server(std::vector{shared(Driver::af_xdp)});
  attach_passing_program("firewall");
  const uint32_t program = find_interface("server").xdp_program;
  server.reset();
  EXPECT_EQ(find_interface("server").xdp_program, program);
}

// Detaching would reset a NIC, and the leftover passes every frame.
TEST_F(Ports, DeadServersXdpProgramIsReplacedByXdpAndLeftByAuto) {
  attach_passing_program("leasehold_dhcp");
  const uint32_t leftover = find_interface("server").xdp_program;
  EchoServer({shared(Driver::automatic)}).start();
  EXPECT_EQ(find_interface("server").xdp_program, leftover);
  const EchoServer server({shared(Driver::af_xdp)});
  EXPECT_THAT(find_interface("server").xdp_program, AllOf(Ne(0U), Ne(leftover)));
}

// A permanent neighbour goes with any change of the MAC, even to the same one.
TEST_F(Ports, AfPacketDoesNotWriteTheInterfacesMac) {
  ip("neighbour add 10.0.0.9 lladdr 02:00:00:00:00:09 dev server");
  EchoServer({shared(Driver::af_packet)}).start();
  ip("neighbour get 10.0.0.9 dev server >/dev/null");
}

TEST_F(Ports, OneFlowSpillsIntoTheOtherRingsOfAfPacket) {
  EchoServer server({{.interface = "server", .queues = 16}});
  const Peer peer("client");
  for (int count = 0; count < 6000; ++count) peer.send(Probe{}.frame());
  server.start();
  EXPECT_TRUE(eventually([&] { return server.runtime.counters(0).received == 6000; }));
}

TEST_F(Ports, DropsAreStillCountedOnceThePortIsMended) {
  for (const Driver driver : {Driver::af_xdp, Driver::af_packet}) {
    EchoServer server({shared(driver)});
    const Peer peer("client");
    for (int count = 0; count < 10'000; ++count) peer.send(Probe{}.frame());
    ASSERT_TRUE(eventually([&] { return server.runtime.counters(0).device_drops > 0; }));
    ip("link delete server");
    const uint64_t drops = server.runtime.counters(0).device_drops;
    ASSERT_TRUE(server.runtime.withdraw_if_faulty(0));
    EXPECT_TRUE(server.runtime.awaits_interface(0));
    ip("link add server up type veth peer name client");
    ip("link set client up");
    server.runtime.repair(0);
    EXPECT_EQ(server.runtime.counters(0).device_drops, drops);
  }
}

TEST_F(Ports, LiveServerKeepsItsInterface) {
  const EchoServer first({shared(Driver::af_xdp)});
  const uint32_t program = find_interface("server").xdp_program;
  EXPECT_THAT(error_of([] { EchoServer({shared(Driver::automatic)}); }),
              HasSubstr("another Leasehold server"));
  EXPECT_EQ(find_interface("server").xdp_program, program);
}

TEST_F(Ports, MissingInterfaceIsNamed) {
  EXPECT_THAT(error_of([] { EchoServer({{.interface = "eth9"}}); }),
              HasSubstr("port eth9: there is no interface eth9"));
}

TEST_F(Ports, PromiscuousInterfaceStaysSo) {
  ip("link set server promisc on");
  for (const Driver driver : {Driver::af_xdp, Driver::af_packet}) {
    EchoServer({shared(driver)}).start();
    EXPECT_TRUE(find_interface("server").promiscuous);
  }
}

TEST_F(Ports, AfPacketIgnoresTheHostsOwnFrames) {
  EchoServer server({shared(Driver::af_packet)});
  server.start();
  Peer("server").send(Probe{1}.frame());
  const Peer peer("client");
  peer.send(Probe{2}.frame());
  EXPECT_EQ(peer.next_probe(), Probe{2}.frame());
  EXPECT_EQ(server.runtime.counters(0).received, 1U);
}

TEST_F(Ports, AfPacketIgnoresOtherTrafficFromItsFirstMoment) {
  const Peer peer("client");
  const std::jthread download([&](const std::stop_token& stop) {
    const Buffer block = Probe{.udp_port = 69}.frame();
    eventually([&] { return peer.send(block), stop.stop_requested(); });
  });
  EchoServer server({shared(Driver::af_packet)});
  server.start();
  peer.send(Probe{1}.frame());
  EXPECT_EQ(peer.next_probe(), Probe{1}.frame());
}

TEST_F(Ports, OverflowIsCounted) {
  for (const Driver driver : {Driver::af_xdp, Driver::af_packet}) {
    EchoServer server({shared(driver)});
    const Peer peer("client");
    const Buffer frame = Probe{}.frame();
    for (int count = 0; count < 10'000; ++count) peer.send(frame);
    server.start();
    EXPECT_TRUE(eventually([&] {
      const PortCounters counters = server.runtime.counters(0);
      return counters.device_drops > 0 && counters.received + counters.device_drops == 10'000;
    }));
  }
}

TEST_F(Ports, TwinKeepsItsMacAcrossRestarts) {
  const auto twin_mac = [] {
    const EchoServer server({tap()});
    return find_interface("lh-wire").mac;
  };
  const Mac first = twin_mac();
  EXPECT_EQ(twin_mac(), first);
}

TEST_F(Ports, TapDoesNotTakeAnExistingName) {
  EXPECT_THAT(error_of([] { EchoServer({shared(Driver::tap)}); }), HasSubstr("it exists"));
}

TEST_F(Ports, MemifReplacesADeadSocketButNotALiveOneAndLeavesNone) {
  const std::string path = testing::TempDir() + "memif-" + std::to_string(getpid());
  sockaddr_un address = {.sun_family = AF_UNIX};
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  ASSERT_EQ(bind(Descriptor(socket(AF_UNIX, SOCK_SEQPACKET, 0)).get(),
                 reinterpret_cast<sockaddr*>(&address), sizeof address),
            0);
  const PortSpec spec = {.interface = path, .driver = Driver::memif};
  {
    const EchoServer server({spec});
    EXPECT_THAT(error_of([&] { EchoServer({spec}); }), HasSubstr("another program listens"));
  }
  EXPECT_FALSE(std::filesystem::exists(path));
}

}  // namespace
}  // namespace leasehold

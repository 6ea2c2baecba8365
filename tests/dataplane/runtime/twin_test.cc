#include <arpa/inet.h>
#include <gmock/gmock.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>

#include "dataplane/kernel/interfaces.h"
#include "dataplane/runtime/tap_rate_limit.h"
#include "tests/dataplane/runtime/echo.h"
#include "tests/dataplane/runtime/private_network.h"

namespace leasehold {
namespace {

const Buffer request = Probe{}.frame();
const Buffer other = Probe{.udp_port = 69, .size = 1000}.frame();

// A ring port with a twin. The test fills and empties its wire at its own pace.
class Floods : public PrivateNetwork {
 protected:
  void SetUp() override {
    PrivateNetwork::SetUp();
    if (IsSkipped()) return;
    server_.emplace(
        std::vector<PortSpec>{{.interface = "rings", .driver = Driver::rings, .twin = "twin0"}});
    const sockaddr_ll twin = {.sll_family = AF_PACKET,
                              .sll_ifindex = static_cast<int>(find_interface("twin0").index)};
    kernel_ = Descriptor(socket(AF_PACKET, SOCK_RAW | SOCK_CLOEXEC, 0));
    ASSERT_EQ(bind(kernel_.get(), reinterpret_cast<const sockaddr*>(&twin), sizeof twin), 0);
  }

  void TearDown() override {
    server_.reset();
    PrivateNetwork::TearDown();
  }

  void arrive(Bytes frame, size_t count) {
    const std::vector frames(count, frame);
    ASSERT_EQ(wire().inject(frames), count);
  }

  void send_from_kernel(size_t count) const {
    for (; count != 0; --count) ASSERT_GT(write(kernel_.get(), other.data(), other.size()), 0);
  }

  // Empties the wire, again and again, until `count` of these have left on it.
  bool leave(Bytes wanted, size_t count) {
    return eventually([&] {
      wire().collect(
          [&](Bytes frame) { count -= count != 0 && std::ranges::equal(frame, wanted); });
      return count == 0;
    });
  }

  bool has_read(size_t frames) const {
    return eventually([&] {
      const PortCounters now = counters();
      return now.received + now.to_twin + now.twin_drops == frames;
    });
  }

  RingWire& wire() { return server_->runtime.wire(0); }
  PortCounters counters() const { return server_->runtime.counters(0); }

  std::optional<EchoServer> server_;
  Descriptor kernel_;
};

TEST_F(Floods, WorkerThatIsBehindShedsOtherTrafficAndAnswersAllDhcp) {
  constexpr size_t bursts = RingWire::capacity / max_burst;
  for (size_t burst = 0; burst < bursts; ++burst) {
    arrive(other, max_burst - 1);
    arrive(request, 1);
  }
  server_->start();
  EXPECT_TRUE(leave(request, bursts));
  ASSERT_TRUE(has_read(RingWire::capacity));
  EXPECT_GE(counters().to_twin, TapRateLimit::most_saved);
  EXPECT_LE(counters().to_twin, TapRateLimit::most_saved + bursts * TapRateLimit::of_full_burst);
}

TEST_F(Floods, WorkerThatKeepsUpGivesTheTwinEverything) {
  server_->start();
  constexpr size_t step = max_burst - 1;
  for (size_t total = step; total < 4 * TapRateLimit::most_saved; total += step) {
    arrive(other, step);
    ASSERT_TRUE(has_read(total));
  }
  EXPECT_EQ(counters().twin_drops, 0U);
}

TEST_F(Floods, TwinIsServedBothWaysInTheMidstOfDhcp) {
  constexpr size_t bursts = 100;
  for (size_t burst = 0; burst < bursts; ++burst) {
    arrive(request, max_burst - 1);
    arrive(other, 1);
  }
  send_from_kernel(bursts);
  server_->start();
  ASSERT_TRUE(has_read(bursts * max_burst));
  server_->runtime.stop();

  EXPECT_EQ(counters().to_twin, bursts);
  std::vector<size_t> sizes;
  wire().collect([&](Bytes frame) { sizes.push_back(frame.size()); });
  const std::span first_half = std::span(sizes).first(sizes.size() / 2);
  EXPECT_EQ(std::ranges::count(first_half, other.size()), bursts);
}

TEST_F(Floods, RepliesWaitForAWireThatADownloadHasFilled) {
  server_->start();
  ASSERT_TRUE(eventually([&] {
    send_from_kernel(max_burst);
    return counters().from_twin == RingWire::capacity;
  }));
  send_from_kernel(500);
  arrive(request, 200);
  ASSERT_TRUE(has_read(200));
  EXPECT_TRUE(leave(request, 200));
  EXPECT_EQ(counters().transmit_full, 0U);
}

TEST_F(Floods, DownloadWaitsForAWireThatRepliesHaveFilled) {
  arrive(request, RingWire::capacity);
  server_->start();
  ASSERT_TRUE(has_read(RingWire::capacity));
  send_from_kernel(200);
  arrive(request, RingWire::capacity);
  ASSERT_TRUE(has_read(2 * RingWire::capacity));
  EXPECT_GT(counters().transmit_full, 0U);
  EXPECT_TRUE(leave(other, 200));
}

}  // namespace
}  // namespace leasehold

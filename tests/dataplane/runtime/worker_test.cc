#include <gtest/gtest.h>

#include <atomic>

#include "dataplane/ports/dhcp_filter.h"
#include "dataplane/runtime/idle_backoff.h"
#include "dataplane/runtime/mailbox.h"
#include "tests/dataplane/runtime/echo.h"
#include "tests/dataplane/runtime/private_network.h"

namespace leasehold {
namespace {

using namespace std::chrono_literals;

PortSpec rings(unsigned queues) {
  return {.interface = "rings", .driver = Driver::rings, .queues = queues};
}

void inject(RingWire& wire, const Probe& probe, unsigned queue = 0) {
  const Buffer frame = probe.frame();
  const std::array frames = {Bytes(frame)};
  ASSERT_TRUE(eventually([&] { return wire.inject(frames, queue) == 1; }));
}

std::vector<Buffer> collect(RingWire& wire, size_t count) {
  std::vector<Buffer> frames;
  eventually([&] {
    wire.collect([&](Bytes frame) { frames.emplace_back(frame.begin(), frame.end()); });
    return frames.size() >= count;
  });
  return frames;
}

struct Shape {
  unsigned workers;
  unsigned queues;
};

class Workers : public testing::TestWithParam<Shape> {};

TEST_P(Workers, AnswerEachFrameOnceFromItsOwnerPastACycleOfThePool) {
  const auto [workers, queues] = GetParam();
  constexpr uint32_t window = 600;
  constexpr uint32_t total = 40 * window;
  EchoServer server({rings(queues)}, workers);
  server.start();
  const auto probe = [&](uint32_t serial) {
    return Probe{
        .serial = serial, .owner = uint8_t(serial / 7 % workers), .size = 80 + serial % 900};
  };

  std::vector<int> answers(total);
  std::vector<uint64_t> owned(workers);
  for (uint32_t serial = 0; serial < total;) {
    for (const uint32_t end = serial + window; serial < end; ++serial) {
      inject(server.runtime.wire(0), probe(serial), serial % queues);
      ++owned[probe(serial).owner];
    }
    for (const Buffer& frame : collect(server.runtime.wire(0), window)) {
      ASSERT_EQ(frame, probe(Probe::serial_of(frame)).frame());
      ++answers.at(Probe::serial_of(frame));
    }
  }
  server.runtime.stop();

  EXPECT_EQ(std::ranges::count(answers, 1), total);
  EXPECT_EQ(server.runtime.counters(0).received, total);
  EXPECT_EQ(server.runtime.counters(0).sent, total);
  for (unsigned worker = 0; worker < workers; ++worker) {
    EXPECT_EQ(server.echoes[worker].answered.get(), owned[worker]);
    EXPECT_LE(server.echoes[worker].largest_burst.get(), max_burst);
  }
}

INSTANTIATE_TEST_SUITE_P(Shapes, Workers,
                         testing::Values(Shape{1, 1}, Shape{1, 3}, Shape{2, 2}, Shape{5, 1},
                                         Shape{5, 2}));

TEST(Runtime, ReplyLeavesByThePortOfItsRequest) {
  EchoServer server({rings(1), rings(1)}, 2);
  server.start();
  const Probe first = {.serial = 1, .owner = 1};
  const Probe second = {.serial = 2, .owner = 0};
  inject(server.runtime.wire(0), first);
  inject(server.runtime.wire(1), second);
  EXPECT_EQ(collect(server.runtime.wire(0), 1), std::vector<Buffer>{first.frame()});
  EXPECT_EQ(collect(server.runtime.wire(1), 1), std::vector<Buffer>{second.frame()});
}

TEST(Runtime, FramesThatTheDeviceRefusesAreCountedAndTheirBuffersReused) {
  EchoServer server({rings(1)});
  server.start();
  constexpr size_t total = 4 * RingWire::capacity;
  for (size_t count = 0; count < total; ++count) inject(server.runtime.wire(0), {});
  EXPECT_TRUE(eventually(
      [&] { return server.runtime.counters(0).transmit_full == total - RingWire::capacity; }));
  EXPECT_EQ(server.runtime.counters(0).sent, RingWire::capacity);
}

TEST(Runtime, StalledWorkerCostsOnlyItsOwnFrames) {
  std::atomic<bool> stalled = true;
  EchoServer server({rings(1)}, 2);
  server.echoes[1].on_poll = [&](TxSink&) { return !eventually([&] { return !stalled; }); };
  server.start();
  for (int count = 0; count < 4000; ++count) {
    inject(server.runtime.wire(0), {.owner = 1, .size = 1500});
  }
  inject(server.runtime.wire(0), {.owner = 0});
  EXPECT_TRUE(eventually([&] { return server.echoes[0].answered.get() == 1; }));
  EXPECT_GT(server.runtime.counters(0).hand_over_full, 0U);
  stalled = false;
}

TEST(Runtime, FramesSentWhileTendingLeaveWithoutFurtherInput) {
  const Buffer frame = Probe{}.frame();
  EchoServer server({rings(1)}, 2);
  server.echoes[1].on_poll = [&, left = 100](TxSink& tx) mutable {
    for (; left > 0; --left) tx.send({frame, 0});
    return false;
  };
  server.start();
  EXPECT_EQ(collect(server.runtime.wire(0), 100).size(), 100U);
}

TEST(Runtime, ClosedPortsCanBeOpenedWithoutEnd) {
  for (int round = 0; round < 40; ++round) {
    EchoServer server({rings(1)});
    server.start();
    inject(server.runtime.wire(0), {});
    ASSERT_EQ(collect(server.runtime.wire(0), 1).size(), 1U);
  }
}

TEST(Mailbox, RefusesWhenFullAndAcceptsOnceRead) {
  const Buffer frame = Probe{.size = 1000}.frame();
  Mailbox mailbox(2500);
  EXPECT_TRUE(mailbox.post({frame, 3}, HandoffReason::receive));
  EXPECT_TRUE(mailbox.post({frame, 4}, HandoffReason::send));
  EXPECT_FALSE(mailbox.post({frame, 5}, HandoffReason::send));
  EXPECT_TRUE(mailbox.flush());

  Mailbox::Batch batch;
  std::vector<std::pair<int, HandoffReason>> seen;
  mailbox.take(batch,
               [&](Frame taken, HandoffReason reason) { seen.emplace_back(taken.port, reason); });
  EXPECT_EQ(seen, (decltype(seen){{3, HandoffReason::receive}, {4, HandoffReason::send}}));
  EXPECT_TRUE(mailbox.post({frame, 5}, HandoffReason::send));
}

TEST(IdleBackoff, SleepsGrowToAMillisecondAndWorkResetsThem) {
  IdleBackoff backoff(1);
  EXPECT_EQ(backoff.next_sleep(), 0us);
  for (int turn = 0; turn < 5000; ++turn) ASSERT_LE(backoff.next_sleep(), 1ms);
  EXPECT_EQ(backoff.next_sleep(), 1ms);
  backoff.note_work();
  EXPECT_EQ(backoff.next_sleep(), 0us);
}

TEST(DhcpFilter, FindsThePortAfterIpv4OptionsOfAnyLength) {
  Buffer frame = Probe{.family = Family::v4, .udp_port = 67}.frame();
  for (uint8_t words = 6; words < 16; ++words) {
    frame.insert(frame.begin() + 14 + 20, 4, 1);
    EXPECT_FALSE(is_for_dhcp_server(frame.data(), frame.data() + frame.size())) << +words;
    frame[14] = 0x40 | words;
    EXPECT_TRUE(is_for_dhcp_server(frame.data(), frame.data() + frame.size())) << +words;
  }
}

TEST(DhcpFilter, ReadsNothingPastATruncatedFrame) {
  const Buffer whole = Probe{.family = Family::v6, .udp_port = 547, .vlan = 7}.frame();
  constexpr size_t end_of_port = 18 + 40 + 4;
  for (size_t size = 1; size < 100; ++size) {
    const Buffer cut(whole.data(), whole.data() + size);
    EXPECT_EQ(is_for_dhcp_server(cut.data(), cut.data() + size) != 0, size >= end_of_port) << size;
  }
}

}  // namespace
}  // namespace leasehold

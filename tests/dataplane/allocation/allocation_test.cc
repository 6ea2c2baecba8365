#include <fmt/core.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <future>

#include "control/server/server.h"
#include "control/sys/periodic_thread.h"
#include "dataplane/leases/chunk.h"
#include "dataplane/runtime/runtime.h"
#include "tests/dataplane/allocation/heap_watch.h"
#include "tests/dataplane/runtime/private_network.h"
#include "tests/support/test_server.h"
#include "tools/leasestorm/fleet.h"

namespace leasehold::test {
namespace {

using namespace std::chrono_literals;
using storm::Mode;

constexpr unsigned workers = 2;
constexpr uint32_t links = 8;

// An engine whose thread is watched from its first turn on, the poll loop around it included.
class Watched : public PacketHandler {
 public:
  explicit Watched(PacketHandler& engine) : engine_(engine) {}

  void receive(std::span<const Frame> frames, TxSink& tx) override {
    heap_watch::watch_this_thread();
    if (const auto extra = on_burst.load()) extra();
    engine_.receive(frames, tx);
  }
  bool poll(TxSink& tx) override {
    heap_watch::watch_this_thread();
    return engine_.poll(tx);
  }
  void return_buffers(TxSink& tx) override { engine_.return_buffers(tx); }
  Wakeup& wakeup() override { return engine_.wakeup(); }

  std::atomic<void (*)()> on_burst{nullptr};

 private:
  PacketHandler& engine_;
};

struct ScratchDirectory {
  ~ScratchDirectory() { std::filesystem::remove_all(path); }

  const std::string path = make_directory();
};

struct SharedClock : Clock {
  Seconds now() const override { return seconds; }
  int64_t wall_ms() const override { return int64_t{seconds} * 1000; }
  int64_t skew() const override { return 0; }

  std::atomic<Seconds> seconds{1'000'000};
};

// Racks whose pools end at `last_block`, in blocks of 256 addresses. Only a small one probes.
server::CandidateConfig racks(unsigned last_block) {
  // The clock stands still, so a limit for each second would be one for the whole test.
  std::string text = "[[port]]\ninterface = 'eth0'\n[limits]\nclient-rate = 0\n";
  for (uint32_t link = 0; link < links; ++link) {
    text += fmt::format(
        "[[subnet]]\ncidr = '10.{0}.0.0/16'\noptions = {{ routers = ['10.{0}.0.1'] }}\n"
        "[[subnet.pool]]\nrange = '10.{0}.0.0/27'\n"
        "[[subnet.pool]]\nrange = '10.{0}.1.0-10.{0}.{2}.255'\nprobe = false\n"
        "[[subnet]]\ncidr = 'fd00:1:0:{1}::/64'\nprobe = false\n"
        "[[subnet.pool]]\nrange = 'fd00:1:0:{1}::100-fd00:1:0:{1}::{2:x}ff'\n",
        64 + link, link, last_block);
  }
  return {text, "racks.toml"};
}

// The daemon's threads, on a ring port.
class RunningWorkers : public testing::Test {
 protected:
  RunningWorkers() {
    runtime.start(std::array<PacketHandler*, workers>{&first, &second});
    server.load({{{.mac = server_mac, .addresses = {{ip("10.0.0.1"), 24}, {ip("fd00::1"), 64}}}},
                 {ip("10.0.0.1"), ip("fd00::1")}},
                server_duid());
    server.apply(racks(200));
    server.workers().set_serving(true);
  }
  ~RunningWorkers() override { runtime.stop(); }

  // Returns how many turns were completed.
  uint64_t storm(Family family, Mode mode, uint32_t clients, uint32_t turns_each = 1) {
    const bool v4 = family == Family::v4;
    storm::Fleet fleet({.family = family,
                        .mode = mode,
                        .shape = storm::ClientType::mixed,
                        .clients = clients,
                        .links = links,
                        .first_subnet = {ip(v4 ? "10.64.0.0" : "fd00:1::"), uint8_t(v4 ? 16 : 64)},
                        .server = ip(v4 ? "10.0.0.1" : "fd00::1"),
                        .relay_mac = {{2, 0, 0, 0, 0, 2}},
                        .turns = uint64_t{clients} * turns_each,
                        .window = 1024,
                        .retries = 100});
    fleet.set_next_hop(server_mac);
    const auto start = std::chrono::steady_clock::now();
    while (!fleet.finished()) move_frames(fleet, std::chrono::steady_clock::now() - start);
    return fleet.tally().completed;
  }

  void move_frames(storm::Fleet& fleet, storm::Time now) {
    std::array<uint8_t, storm::max_request_size> frame{};
    while (const size_t size = fleet.next_request(frame, now)) {
      const std::array frames = {Bytes(frame.data(), size)};
      const unsigned queue = fleet.tally().sent % workers;
      ASSERT_TRUE(eventually([&] { return runtime.wire(0).inject(frames, queue) == 1; }));
    }
    const auto receive = [&](Bytes reply) {
      fleet.receive(reply, storm::UdpChecksum::finished, now);
    };
    if (runtime.wire(0).collect(receive) == 0) std::this_thread::sleep_for(100us);
  }

  // Runs `action` in the midst of traffic of both families.
  void under_load(const std::function<void()>& action) {
    auto done = std::async(std::launch::async, action);
    do {
      for (const Family family : {Family::v4, Family::v6})
        EXPECT_NE(storm(family, Mode::discover, 1000), 0U);
    } while (done.wait_for(0s) != std::future_status::ready);
    done.get();
  }

  std::chrono::microseconds commit() {
    return server.commit() == server::Committer::Outcome::idle ? 100ms : 0ms;
  }
  std::chrono::microseconds tick() {
    server.tick();
    return 10ms;
  }

  const uint64_t calls_before = heap_watch::calls();
  ScratchDirectory directory;
  Store store{directory.path};
  SharedClock clock;
  server::StoreIndex index{store};
  server::Server server{store, index, clock, {.worker_pool = {workers}}};
  Watched first{server.workers().handler(0)};
  Watched second{server.workers().handler(1)};
  Runtime runtime{{{{.interface = "rings", .driver = Driver::rings, .queues = workers}}, workers}};
  sys::PeriodicThread committer{"commit", [this] { return commit(); }, &server.wakeups().committer};
  sys::PeriodicThread expiry{"expiry", [this] { return tick(); }, &server.wakeups().expiry};
  sys::PeriodicThread watch{"watch", [this] { return server.neighbours().step(); },
                            &server.wakeups().neighbours};
};

TEST_F(RunningWorkers, NeverCallTheAllocator) {
  constexpr uint32_t fleet_size = 70'000;
  for (const Family family : {Family::v4, Family::v6}) {
    // A DECLINE or RELEASE has no reply, and the next storm might overtake it on the other queue.
    const auto all_are_given_up = [&, before = server.count(Use::active)] {
      return server.count(Use::active) == before;
    };
    EXPECT_EQ(storm(family, Mode::decline, 100), 100U);
    EXPECT_TRUE(eventually(all_are_given_up));
    EXPECT_EQ(storm(family, Mode::release, 1000), 1000U);
    EXPECT_TRUE(eventually(all_are_given_up));
    EXPECT_EQ(storm(family, Mode::renew, 1000, 2), 2000U);
    EXPECT_EQ(storm(family, Mode::lease, fleet_size), fleet_size);
  }
  EXPECT_GT(server.count(Use::active), workers * Chunk::slot_count) << "no table had to grow";

  under_load([&] { server.apply(racks(20)); });
  EXPECT_NE(server.count(Use::draining), 0U);

  under_load([&] {
    clock.seconds += 3600;
    EXPECT_TRUE(
        eventually([&] { return server.count(Use::active) + server.count(Use::draining) == 0; }));
  });

  for (unsigned worker = 0; worker < workers; ++worker)
    EXPECT_NE(server.statistics(worker).handed_over.get(), 0U);
  EXPECT_EQ(heap_watch::calls(), calls_before);
}

TEST_F(RunningWorkers, WouldBeCaughtIfTheyDid) {
  const std::array<void (*)(), 3> offences = {
      [] { const std::string text(100, 'x'); },
      [] { free(strdup(std::to_string(getpid()).c_str())); },
      [] { std::make_unique<Slot>(); },  // over-aligned
  };
  for (const auto offence : offences) {
    const uint64_t before = heap_watch::calls();
    first.on_burst = offence;
    EXPECT_EQ(storm(Family::v6, Mode::lease, 10), 10U);
    EXPECT_GT(heap_watch::calls(), before);
  }
}

}  // namespace
}  // namespace leasehold::test

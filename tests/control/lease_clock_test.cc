#include <gtest/gtest.h>

#include <filesystem>

#include "control/server/lease_clock.h"

namespace leasehold {
namespace {

constexpr int64_t hour_ms = 3'600'000;

class LeaseClockTest : public testing::Test {
 protected:
  ~LeaseClockTest() override { std::filesystem::remove_all(directory_); }

  // Starts the clock, and stores what it has to tell, as the server does.
  server::LeaseClock& start() {
    server::LeaseClock& clock = clock_.emplace(
        store_,
        server::SystemTime{boot_id, [this] { return since_boot_ms; }, [this] { return wall_ms; }});
    store_news(clock);
    return clock;
  }

  void store_news(server::LeaseClock& clock) {
    for (auto& [key, value] : clock.unsaved_state().value_or(server::WriteBatch()).documents)
      store_.stage_document(key, value);
    ASSERT_TRUE(store_.commit({clock.wall_ms(), clock.now()}));
  }

  void pass(int64_t ms) {
    since_boot_ms += ms;
    wall_ms += ms;
  }

  void reboot() {
    boot_id += "+";
    since_boot_ms = 0;
  }

  std::string boot_id = "first";
  int64_t since_boot_ms = 5000;
  int64_t wall_ms = 1'800'000'000'000;

 private:
  static std::string new_directory() {
    std::string path = testing::TempDir() + "clock-XXXXXX";
    return mkdtemp(path.data());
  }

  std::string directory_ = new_directory();
  Store store_{directory_};
  std::optional<server::LeaseClock> clock_;
};

TEST_F(LeaseClockTest, BeginsAtTheWallClock) {
  const server::LeaseClock& clock = start();
  EXPECT_EQ(clock.now(), wall_ms / 1000);
  EXPECT_EQ(clock.skew(), 0);
}

TEST_F(LeaseClockTest, IgnoresAStepOfTheWallClockEvenAcrossARestart) {
  const Seconds began = start().now();
  wall_ms += 5 * hour_ms;
  pass(10'000);
  const server::LeaseClock& clock = start();
  EXPECT_EQ(clock.now(), began + 10);
  EXPECT_EQ(clock.skew(), -5 * 3600);
}

TEST_F(LeaseClockTest, RemembersAStepAcrossAReboot) {
  server::LeaseClock& clock = start();
  const Seconds began = clock.now();
  wall_ms += 5 * hour_ms;
  store_news(clock);
  reboot();
  pass(60'000);
  EXPECT_EQ(start().now(), began + 60);
}

TEST_F(LeaseClockTest, NeverGoesBackAfterAReboot) {
  const Seconds began = start().now();
  reboot();
  wall_ms = 0;
  EXPECT_EQ(start().now(), began);
}

TEST_F(LeaseClockTest, TellsOnceOfTheTimeThatOnlyTheWallClockVouchesFor) {
  start();
  pass(10'000);
  EXPECT_FALSE(start().take_gap().spans_reboot);
  reboot();
  pass(5 * hour_ms);
  server::LeaseClock& clock = start();
  const server::LeaseClock::Gap gap = clock.take_gap();
  EXPECT_TRUE(gap.spans_reboot);
  EXPECT_EQ(gap.length, 5 * 3600);
  EXPECT_EQ(clock.take_gap().length, 0);
}

TEST_F(LeaseClockTest, ThatWasSetToItsClustersKeepsThatTimeAcrossARestart) {
  server::LeaseClock& clock = start();
  const Seconds theirs = clock.now() + 600;
  clock.set(int64_t{theirs} * 1000);
  store_news(clock);
  pass(5000);
  EXPECT_EQ(start().now(), theirs + 5);
}

}  // namespace
}  // namespace leasehold

#include "control/server/commit/write_behind.h"

#include <random>

#include "control/cluster/spool.h"
#include "dataplane/snapshot/host_index.h"
#include "tests/lease-db/fixture.h"

namespace leasehold::cluster {
namespace {

using namespace std::chrono_literals;
using server::WriteBehind;

// The tests in tests/e2e have etcd in its place.
class RecordingReplicator final : public server::Replicator {
 public:
  void add_document(const std::string& /*key*/,
                    const std::optional<std::string>& /*value*/) override {}
  void replicate(Store::StagedChanges changes, Stamp /*now*/) override {
    log += text_of(changes.bytes);
  }
  void stage_position(Store& /*store*/) override {}
  Seconds withheld_until() override { return 9000; }

  std::string log;
};

class WritingBehind : public StoreFixture {
 protected:
  void begin(uint32_t least_rate) {
    write_behind.emplace(*store, replicator, spool.emplace(*store), least_rate);
  }

  static std::string renewal(uint32_t number, Seconds ends = 5000, uint16_t flags = 0) {
    return encoded({.address = nth_address(number),
                    .ends = ends,
                    .flags = flags,
                    .event = Event::renewed,
                    .state = State::active});
  }
  bool take(const std::string& changes) {
    const bool is_taken = write_behind.value().take(bytes_of(changes), hosts, now, time);
    commit();
    return is_taken;
  }

  std::string journal() const {
    std::string changes;
    EXPECT_TRUE(store->scan_events(0, [&](Seq, Stamp, Change change) {
      changes += text_of(change.bytes());
      return true;
    }));
    return changes;
  }
  std::string spooled() const {
    std::string changes;
    for (const server::SpooledChange& change : spooled_changes(*store))
      changes += text_of(change.bytes);
    return changes;
  }

  HostIndex hosts;
  RecordingReplicator replicator;
  std::optional<SpoolWriter> spool;
  std::optional<WriteBehind> write_behind;
  WriteBehind::Steady::time_point time{1h};
};

TEST_F(WritingBehind, TakesOnlyRenewalsThatTheOtherNodesWouldWithhold) {
  begin(1);
  EXPECT_FALSE(take(renewal(1) + encoded({.address = nth_address(2), .state = State::active})));
  EXPECT_FALSE(take(renewal(1) + encoded({.address = nth_address(1), .event = Event::released})));
  EXPECT_FALSE(take(renewal(1, 9001)));
  EXPECT_FALSE(take(renewal(1, infinite)));
  EXPECT_EQ(spooled(), "");
  EXPECT_TRUE(take(renewal(1, 9000)));
}

TEST_F(WritingBehind, TakesNoRenewalOfASingleBoot) {
  std::vector<Host> added(2);
  added[0].name = "installed";
  added[1].name = "installing";
  added[1].switched.once = 1;
  hosts = hosts.changed({}, std::move(added));
  begin(1);
  const ChangeHead head = view(renewal(1)).head();
  EXPECT_TRUE(take(encoded(head, {{Attribute::host, "installed"}})));
  EXPECT_FALSE(take(encoded(head, {{Attribute::host, "installing"}})));
}

TEST_F(WritingBehind, BeginsAndEndsWithTheStorm) {
  begin(100);
  for (uint32_t number = 0; number < 30; ++number, time += 20ms)
    EXPECT_FALSE(take(renewal(number)));
  for (uint32_t number = 0; number < 40; ++number, time += 5ms) take(renewal(number));
  for (uint32_t number = 0; number < 100; ++number, time += 5ms) EXPECT_TRUE(take(renewal(number)));
  time += 400ms;
  EXPECT_FALSE(take(renewal(1)));
}

TEST_F(WritingBehind, EndsWhenEtcdIsASecondBehind) {
  begin(1);
  EXPECT_TRUE(take(renewal(1)));
  EXPECT_FALSE(write_behind->seal(now, time += 199ms));
  EXPECT_TRUE(write_behind->seal(now, time += 1ms));
  time += 799ms;
  EXPECT_TRUE(take(renewal(2)));
  time += 1ms;
  EXPECT_FALSE(take(renewal(3)));
}

TEST_F(WritingBehind, ReplicatesAPartialRenewalAsTheJournalHasIt) {
  grant(1, {{Attribute::hostname, "node-1"}});
  commit();
  const size_t before = journal().size();
  begin(1);
  EXPECT_TRUE(take(renewal(1, 6000, change_flag::partial)));
  EXPECT_TRUE(write_behind->seal({77, 7}, time + 200ms));
  EXPECT_FALSE(write_behind->stage_replicated());
  write_behind->replicate();
  EXPECT_EQ(write_behind->stage_replicated().value().wall_ms, 77);
  commit();
  EXPECT_EQ(text_of(view(replicator.log).attribute(Attribute::hostname)), "node-1");
  EXPECT_EQ(journal().substr(before), replicator.log);
}

TEST_F(WritingBehind, JournalAndSpoolAlwaysHaveEachAcknowledgedRenewalOnceAndInOrder) {
  begin(1);
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  std::string acknowledged;
  for (uint32_t step = 0; step < 400; ++step, time += random() % 60 * 1ms) {
    switch (random() % 8) {
      case 0: write_behind->seal(now, time); break;
      case 1: write_behind->replicate(); break;
      case 2: write_behind->stage_replicated(); break;
      case 3:
        if (write_behind->has_batch()) break;
        write_behind->stage_unsealed();
        replicator.replicate(store->staged_changes(), now);
        break;
      default: acknowledged += take(renewal(step)) ? renewal(step) : "";
    }
    commit();
    ASSERT_EQ(journal() + spooled(), acknowledged);
    ASSERT_TRUE(replicator.log.starts_with(journal()));
  }
  EXPECT_GT(write_behind->renewals_taken(), 100);
}

TEST_F(WritingBehind, LeavesASpoolThatAGraceGoesOnFrom) {
  begin(1);
  take(renewal(1));
  write_behind->seal(now, time + 200ms);
  take(renewal(2));
  write_behind->replicate();
  write_behind->stage_replicated();
  commit();
  write_behind.reset();
  reopen();
  SpoolWriter(*store).stage(*store, now, bytes_of(renewal(3)));
  commit();
  EXPECT_EQ(spooled(), renewal(2) + renewal(3));
}

}  // namespace
}  // namespace leasehold::cluster

#include <gmock/gmock.h>

#include <random>

#include "control/cluster/change_columns.h"
#include "control/cluster/log_entry.h"
#include "lease-db/verify.h"
#include "tests/lease-db/fixture.h"

namespace leasehold::cluster {
namespace {

using testing::ElementsAre;

class LogEntries : public testing::Test {
 protected:
  // Text that does not compress.
  static std::string noise(size_t size) {
    std::mt19937 random(size);
    std::string text(size, '\0');
    for (char& letter : text) letter = static_cast<char>(random());
    return text;
  }

  bool take(const std::string& segment) {
    return reader.take(
        segment, {[&](Stamp stamp) { seen.push_back("at " + std::to_string(stamp.lease_time)); },
                  [&](Seq seq, Change change) {
                    seen.push_back(std::to_string(seq) + " " + to_string(change.head().address));
                    return true;
                  },
                  [&](std::string_view key, std::optional<std::string_view> value) {
                    seen.push_back(std::string(key) + "=" + std::string(value.value_or("gone")));
                  }});
  }

  LogEntryWriter writer;
  LogEntryReader reader;
  std::vector<std::string> seen;
};

TEST_F(LogEntries, BringTheirItemsInOrder) {
  writer.add_document("empty", "");
  writer.add_document("host", std::nullopt);
  writer.add_stamp({.lease_time = 7});
  writer.add_changes(41, bytes_of(encoded({nth_address(1)}) + encoded({nth_address(2)})));
  EXPECT_TRUE(take(writer.take_segments().at(0)));
  EXPECT_THAT(seen, ElementsAre("empty=", "host=gone", "at 7", "41 10.0.0.1", "42 10.0.0.2"));
}

std::string fleet_of(uint32_t count, uint32_t seed) {
  std::mt19937 random(seed);
  std::string changes;
  for (uint32_t number = 0; number < count; ++number) {
    changes += encoded({.address = nth_address(number), .ends = 5000 + number / 100},
                       {{Attribute::hostname, "node-" + std::to_string(random() % 1200)}});
  }
  return changes;
}

TEST_F(LogEntries, BringTheSameChangesInColumnsAndAreSmaller) {
  const std::string changes = fleet_of(2000, 1);
  writer.add_changes(41, bytes_of(changes));
  const std::string in_rows = writer.take_segments().at(0);
  writer.add_columns(41, bytes_of(changes));
  const std::string columns = writer.take_segments().at(0);
  EXPECT_LT(columns.size(), in_rows.size());
  EXPECT_TRUE(take(in_rows));
  const std::vector<std::string> expected = std::exchange(seen, {});
  EXPECT_TRUE(take(columns));
  EXPECT_EQ(seen, expected);
}

TEST(ChangeColumns, GiveBackEveryByteOrNothing) {
  for (uint32_t count = 0; count < 60; ++count) {
    const std::string changes = fleet_of(count, count);
    Buffer columns = in_columns(bytes_of(changes));
    EXPECT_EQ(text_of(from_columns(columns).value()), changes);
    for (size_t size = 0; size < columns.size(); size += 7)
      EXPECT_FALSE(from_columns(Bytes(columns).first(size)));
    columns.push_back(0);
    EXPECT_FALSE(from_columns(columns));
  }
}

TEST_F(LogEntries, LargeOneTravelsInSegmentsAndCountsOnlyWhole) {
  const std::string text = noise(2 * max_segment_bytes);
  writer.add_document("config", text);
  const std::vector<std::string> segments = writer.take_segments();
  ASSERT_EQ(segments.size(), 3U);
  for (const std::string& segment : segments) {
    EXPECT_LE(segment.size(), max_segment_bytes + 1);
    EXPECT_EQ(take(segment), segment == segments.back());
  }
  EXPECT_TRUE(seen == std::vector{"config=" + text});
}

TEST_F(LogEntries, OneThatADeadServerNeverFinishedIsSkipped) {
  writer.add_document("config", noise(max_segment_bytes));
  EXPECT_FALSE(take(writer.take_segments().at(0)));
  writer.add_document("next", "leader");
  EXPECT_TRUE(take(writer.take_segments().at(0)));
  EXPECT_THAT(seen, ElementsAre("next=leader"));
}

TEST_F(LogEntries, DamageIsRefused) {
  writer.add_document("host", noise(100));
  std::string segment = writer.take_segments().at(0);
  EXPECT_THROW(take(segment.substr(0, segment.size() - 1)), BadLogEntry);
  EXPECT_THROW(take(segment + "x"), BadLogEntry);
  segment[50] ^= 1;
  EXPECT_THROW(take(segment), BadLogEntry);
  EXPECT_THAT(seen, testing::IsEmpty());
}

using Replica = StoreFixture;

TEST_F(Replica, DiscardedChangesLeaveNoTrace) {
  grant(1, {{Attribute::hostname, "kept"}});
  commit();
  grant(1, {{Attribute::hostname, "discarded"}});
  EXPECT_EQ(store->staged_changes().count, 1U);
  store->discard_staged();
  stage({.address = nth_address(1), .flags = change_flag::partial, .state = State::ended});
  EXPECT_EQ(text_of(Change(store->staged_changes().bytes.data()).attribute(Attribute::hostname)),
            "kept");
  commit();
  EXPECT_EQ(store->head(), 2U);
}

TEST_F(Replica, ReplacementIsAllOrNothing) {
  grant(1);
  store->stage_document("old", "text");
  commit();
  const Rows before = rows();
  const std::string row = encoded({.address = nth_address(2), .state = State::active});
  bool fails = true;
  const auto fill = [&](const Store::Filling& filling) {
    filling.put_row(30, view(row));
    if (fails) throw Error("etcd went away");
    filling.put_document("new", "text");
  };
  EXPECT_THROW(static_cast<void>(store->replace({"theirs", 40, now}, fill)), Error);
  EXPECT_EQ(rows(), before);

  fails = false;
  ASSERT_TRUE(store->replace({"theirs", 40, now}, fill));
  grant(3);
  commit();
  reopen();
  EXPECT_THAT(rows(), ElementsAre(testing::Pair(nth_address(2), Row{30, row}),
                                  testing::Pair(nth_address(3), testing::Field(&Row::seq, 41))));
  EXPECT_EQ(store->stream(), "theirs");
  EXPECT_EQ(store->oldest(), 41U);
  EXPECT_EQ(store->document("old"), std::nullopt);
  EXPECT_EQ(store->document("new"), "text");
}

TEST_F(Replica, ReplacementTakesOnlyEventsThatLeadUpToItsHead) {
  const std::string row = encoded({.address = nth_address(2), .state = State::active});
  const auto replace_with = [&](const std::vector<Seq>& events) {
    return store->replace({"theirs", 40, now}, [&](const Store::Filling& filling) {
      filling.put_row(40, view(row));
      for (const Seq seq : events)
        filling.put_event(seq, {static_cast<int64_t>(seq / 2), now.lease_time}, view(row));
    });
  };
  EXPECT_THROW(static_cast<void>(replace_with({38, 40})), Error);
  EXPECT_THROW(static_cast<void>(replace_with({38, 39})), Error);

  ASSERT_TRUE(replace_with({38, 39, 40}));
  reopen();
  std::vector<int64_t> times;
  EXPECT_TRUE(store->scan_events(37, [&](Seq, Stamp stamp, Change) {
    times.push_back(stamp.wall_ms);
    return true;
  }));
  EXPECT_THAT(times, ElementsAre(19, 19, 20));
  EXPECT_EQ(store->oldest(), 38U);
  EXPECT_EQ(store->verify().events, 3U);
}

}  // namespace
}  // namespace leasehold::cluster

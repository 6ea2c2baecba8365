#include "control/server/decisions/fair_table.h"

#include <gtest/gtest.h>

#include <map>
#include <random>

namespace leasehold::test {
namespace {

using Table = server::FairTable<uint64_t>;

constexpr size_t bytes_for(size_t entries) {
  return entries * (sizeof(uint64_t) + Table::entry_bytes);
}

TEST(FairTable, NoFloodDisplacesAGroupThatKeepsToItsShare) {
  constexpr size_t capacity = 120, groups = 6, share = capacity / groups;
  for (uint64_t seed = 1; seed <= 20; ++seed) {
    std::mt19937_64 random(seed);
    Table table({.bytes = bytes_for(capacity), .newcomers = 50}, seed);
    std::map<uint64_t, uint64_t> modest;
    for (uint64_t step = 0; step < 5000; ++step) {
      const uint64_t group = random() % groups;
      const bool floods = group >= 2;
      const uint64_t key = group << 32 | random() % (floods ? 300 : share - 1);
      if (random() % 10 == 0) {
        table.erase(key);
        modest.erase(key);
      } else {
        table.put(key, group, step, 0);
        if (!floods) modest[key] = step;
      }
      ASSERT_LE(table.size(), capacity) << "seed " << seed;
    }
    for (const auto& [key, value] : modest) {
      ASSERT_NE(table.find(key), nullptr) << "seed " << seed;
      EXPECT_EQ(*table.find(key), value);
    }
  }
}

TEST(FairTable, WithinAGroupWhatRecursOutlastsNewcomers) {
  Table table({.bytes = bytes_for(10), .newcomers = 100}, 1);
  table.put(1, 0, 0, 0);
  table.put(1, 0, 0, 0);
  for (uint64_t key = 2; key <= 100; ++key) table.put(key, 0, 0, 0);
  EXPECT_EQ(table.size(), 10U);
  EXPECT_NE(table.find(1), nullptr);
  EXPECT_EQ(table.find(91), nullptr);
  EXPECT_NE(table.find(92), nullptr);
}

}  // namespace
}  // namespace leasehold::test

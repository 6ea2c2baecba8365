#include <random>
#include <utility>

#include "lease-db/store/log_space.h"
#include "lease-db/verify.h"
#include "tests/lease-db/fixture.h"

namespace leasehold {
namespace {

namespace fs = std::filesystem;

constexpr size_t block = 4096;
constexpr size_t sector = 512;

class Log : public StoreFixture {
 protected:
  // One commit for each, and each a block of the log.
  void log_grants(uint32_t first, uint32_t count) {
    for (uint32_t number = first; number < first + count; ++number) {
      grant(number);
      commit_without_upkeep();
    }
  }

  void overwrite(const std::string& bytes) const {
    std::fstream(log, std::ios::in | std::ios::out) << bytes;
  }

  // LMDB rewrites one of these two pages in each transaction.
  std::string roots() const {
    std::string pages(2 * block, '\0');
    std::ifstream(database).read(pages.data(), std::ssize(pages));
    return pages;
  }

  // The start and the check agree, and neither changes a file.
  void expect_refused(const std::string& cause) {
    store.reset();
    const std::pair before(bytes_in(database), bytes_in(log));
    const bool had_log = fs::exists(log);
    EXPECT_MENTIONS(error_of([&] { reopen(); }), "the store is damaged: its log data.wal " + cause);
    const std::string verdict = error_of([&] { verify_path(directory); });
    EXPECT_MENTIONS(verdict, "its log data.wal " + cause);
    EXPECT_MENTIONS(verdict, "A damaged or missing log");
    EXPECT_TRUE(std::pair(bytes_in(database), bytes_in(log)) == before);
    EXPECT_EQ(fs::exists(log), had_log);
  }

  std::string database = directory + "/data.mdb";
  std::string log = directory + "/data.wal";
};

TEST_F(Log, CommitWritesNothingElseAndIsRecovered) {
  store->stage_document("erased", "text");
  commit();
  upkeep();
  const std::string before = bytes_in(database);
  grant(1, {{Attribute::hostname, "node"}});
  store->stage_document("erased", std::nullopt);
  store->stage_document("empty", "");
  pass(7);
  commit_without_upkeep();
  const Rows expected = rows();
  store.reset();
  EXPECT_TRUE(bytes_in(database) == before);
  EXPECT_EQ(verify_path(directory).leases, 1);

  reopen();
  EXPECT_TRUE(rows() == expected);
  EXPECT_EQ(store->document("erased"), std::nullopt);
  EXPECT_EQ(store->document("empty"), "");
  EXPECT_EQ(store->last_stamp().lease_time, now.lease_time);
}

TEST_F(Log, TornLastRecordIsDroppedWholeAndNeverComesBack) {
  log_grants(0, 3);
  const std::string before = bytes_in(log);
  grant_many(100, 200);
  store->stage_document("torn", "text");
  commit_without_upkeep();
  store.reset();
  const std::string after = bytes_in(log);
  const std::string its_database = bytes_in(database);
  int tears = 0;
  for (size_t at = 0; at < after.size(); at += sector) {
    if (before.compare(at, sector, after, at, sector) == 0) continue;
    ++tears;
    store.reset();
    std::ofstream(database) << its_database;
    overwrite(std::string(after).replace(at, sector, before, at, sector));
    reopen();
    EXPECT_EQ(store->head(), 3);
    EXPECT_EQ(store->document("torn"), std::nullopt);
    log_grants(3, 1);
    reopen();
    EXPECT_EQ(rows().size(), 4);
  }
  EXPECT_GT(tears, 15);
}

TEST_F(Log, RecordsFromBeforeTheLastWrapAreNotReplayed) {
  const StoreOptions options{.log_bytes = 8 * block};
  for (uint32_t commits = 1, head = 0; commits < 30; ++commits) {
    reopen(options);
    ASSERT_EQ(store->head(), head);
    for (uint32_t count = 1; count <= commits; ++count) {
      log_grants(head++, 1);
      if (count % 5 == 0) upkeep();
    }
  }
  reopen(options);
  EXPECT_EQ(rows().size(), 29 * 30 / 2);
}

TEST_F(Log, DamageBeforeTheLastRecordIsRefused) {
  log_grants(0, 4);
  const std::string sound = bytes_in(log);
  for (const size_t at : {0, 4, 8, 16, 24, 60, 100}) {
    std::string damaged = sound;
    damaged[2 * block + at] ^= 2;
    overwrite(damaged);
    expect_refused("has lost commits 2 to 2");
  }
  overwrite(std::string(sound).replace(block, 3 * block, 3 * block, '\0'));
  expect_refused("has lost commits 1 to 3");
}

TEST_F(Log, DamageIsFoundUnderARunningServerWhoseCheckpointMendsIt) {
  log_grants(0, 2);
  overwrite(bytes_in(log).replace(2 * block, block, block, 'x'));
  EXPECT_MENTIONS(error_of([&] { store->verify(); }),
                  "data.wal has lost commit 2; restart the server");
  upkeep();
  EXPECT_EQ(store->verify().leases, 2);
}

TEST_F(Log, OneThatIsMissingShortBlankOrForeignIsRefusedAfterACrash) {
  log_grants(0, 2);
  store.reset();
  const std::string sound = bytes_in(log);
  fs::remove(log);
  expect_refused("is missing");
  std::ofstream(log) << sound.substr(0, sound.size() - block);
  expect_refused("is cut short");
  overwrite(std::string(sound.size(), '\0'));
  expect_refused("is overwritten");
  const Store other(temporary.path() + "/other");
  overwrite(bytes_in(temporary.path() + "/other/data.wal"));
  expect_refused("is overwritten, or is of another store");
  overwrite(sound);
  reopen();
  EXPECT_EQ(store->head(), 2);
}

TEST_F(Log, DatabaseThatIsOlderThanItsLogIsRefused) {
  const StoreOptions options{.log_bytes = 8 * block};
  reopen(options);
  const std::string earlier = bytes_in(database);
  log_grants(0, 6);
  upkeep();
  log_grants(6, 3);
  store.reset();
  std::ofstream(database) << earlier;
  expect_refused("has lost commits 1 to 2");
}

TEST_F(Log, AbandoningItOpensTheLastCheckpointAsABackupJustOnce) {
  log_grants(0, 2);
  upkeep();
  log_grants(2, 2);
  const std::string stream = store->stream();
  store.reset();
  fs::rename(log, log + ".abandoned");
  reopen();
  EXPECT_EQ(store->verify().leases, 2);
  EXPECT_TRUE(store->was_restored());
  EXPECT_NE(store->stream(), stream);

  log_grants(2, 1);
  fs::remove(log);
  expect_refused("is missing");
}

TEST_F(Log, ClosedStoreIsWholeAndCompactedWithoutIt) {
  log_grants(0, 3);
  fs::remove(log);
  EXPECT_TRUE(store->is_log_gone());
  ASSERT_TRUE(store->close());
  store.reset();
  EXPECT_EQ(verify_path(database).leases, 3);
  reopen();
  EXPECT_FALSE(store->is_log_gone());
  EXPECT_EQ(store->backlog(), 0);
  EXPECT_EQ(rows().size(), 3);
}

TEST_F(Log, ReplacementMakesItsRecordsStale) {
  store->stage_document("old", "text");
  log_grants(0, 3);
  ASSERT_TRUE(store->replace({"theirs", 0, now}, [](const Store::Filling&) {}));
  EXPECT_TRUE(rows().empty());
  reopen();
  EXPECT_TRUE(rows().empty());
  EXPECT_EQ(store->document("old"), std::nullopt);
}

TEST_F(Log, CommitThatDoesNotFitGoesToTheDatabaseInItsTurn) {
  reopen({.log_bytes = 8 * block});
  log_grants(0, 2);
  grant_many(2, 5000);
  commit_without_upkeep();
  log_grants(5002, 20);
  reopen();
  EXPECT_EQ(store->verify().events, 5022);
  for (const auto& [address, row] : rows()) ASSERT_EQ(address, nth_address(row.seq - 1));
}

TEST_F(Log, GrowsOnlyWithTheLoadAndUpToItsBound) {
  reopen({.log_bytes = 1 << 20});
  for (uint32_t second = 0; second < 300; ++second) {
    log_grants(second, 1);
    pass(1);
    ASSERT_TRUE(store->needs_upkeep(now));
    upkeep();
  }
  EXPECT_EQ(fs::file_size(log), 256 << 10);
  for (uint32_t number = 0; number < 1000; ++number) {
    log_grants(number, 1);
    if (store->is_log_filling()) upkeep();
  }
  EXPECT_EQ(fs::file_size(log), 1 << 20);
  reopen();
  EXPECT_EQ(store->head(), 1300);
}

TEST_F(Log, CommitsRunNoFurtherAheadOfASlowDiskThanItCanSoonMakeUp) {
  for (uint32_t number = 0; fs::file_size(log) < 4 << 20; ++number) {
    log_grants(number, 1);
    if (store->is_log_filling()) upkeep();
  }
  const auto commits_before_one_waits = [&] {
    const std::string before = roots();
    int commits = 0;
    for (; roots() == before; ++commits) log_grants(0, 1);
    return commits;
  };
  for (int checkpoint = 0; checkpoint < 2; ++checkpoint) {
    log_grants(0, 50);
    pass(1);
    upkeep();
  }
  EXPECT_LE(commits_before_one_waits(), 64);
  EXPECT_GT(commits_before_one_waits(), 500) << "now that they come quickly again";
}

TEST(LogSpace, NeverGivesOutABlockThatIsStillNeeded) {
  std::mt19937 random(1);
  db::LogSpace space;
  std::vector<uint64_t> owners(200);  // of each block
  size_t ring_blocks = 16;
  space.restart(ring_blocks * block);
  uint64_t taken = 0;
  uint64_t freed = 0;
  for (int step = 0; step < 20'000; ++step) {
    if (random() % 50 == 0) {
      ring_blocks = 8 + random() % (owners.size() - 7);
      space.resize(ring_blocks * block);
    }
    if (random() % 8 == 0) space.free_through(freed += random() % (taken - freed + 1));
    const size_t count = 1 + random() % 6;
    const auto offset = space.take(taken + 1, count * block);
    ASSERT_TRUE(offset || taken != freed) << "an empty log has room";
    if (!offset) continue;
    ++taken;
    ASSERT_GE(*offset, block) << "the first block is the label's";
    ASSERT_LE(*offset / block + count, ring_blocks);
    for (size_t at = 0; at < count; ++at)
      ASSERT_LE(std::exchange(owners.at(*offset / block + at), taken), freed);
  }
  EXPECT_GT(taken, 10'000);
}

}  // namespace
}  // namespace leasehold

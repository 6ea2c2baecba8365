#include <fstream>
#include <random>
#include <thread>

#include "lease-db/backup.h"
#include "lease-db/store/dump.h"
#include "lease-db/store/journal.h"
#include "lease-db/store/rows.h"
#include "tests/lease-db/fixture.h"

namespace leasehold {
namespace {

namespace fs = std::filesystem;

class Backup : public StoreFixture {
 protected:
  // `meanwhile` runs between the pieces, as the world does around a slow client.
  void dump(const std::function<void()>& meanwhile = [] {}) {
    store->dump([&](Bytes piece) {
      dumped.insert(dumped.end(), piece.begin(), piece.end());
      meanwhile();
      return true;
    });
  }

  BackupWriter::Result back_up(const std::function<void()>& meanwhile = [] {}) {
    BackupWriter writer(backup);
    dump(meanwhile);
    for (size_t at = 0; at < dumped.size(); at += 999)
      writer.add(Bytes(dumped).subspan(at, std::min<size_t>(999, dumped.size() - at)));
    return writer.finish();
  }

  void restore() {
    store.reset();
    fs::copy_file(backup, directory + "/data.mdb", fs::copy_options::overwrite_existing);
    reopen();
  }

  void churn(uint32_t changes) {
    for (uint32_t count = 0; count < changes; ++count)
      grant(random() % 20'000, {{Attribute::hostname, std::to_string(random())}});
    store->stage_document("head", std::to_string(store->head() + changes));
    commit();
  }

  std::string backup = temporary.path() + "/backup";
  Buffer dumped;
  std::mt19937 random{1};
};

TEST_F(Backup, EmptyStoreComesBackEmpty) {
  EXPECT_EQ(back_up().summary.head, 0);
  restore();
  EXPECT_TRUE(rows().empty());
}

TEST_F(Backup, IsOfOneCommitThoughRowsAreCompactedAndBatchesTrimmedMeanwhile) {
  reopen({.journal_bytes = 1 << 20, .max_backlog = 2000});
  for (int round = 0; round < 40; ++round) churn(1000);
  std::map<Seq, Rows> history{{store->head(), rows()}};
  const StoreSummary summary = back_up([&] {
                                 churn(1000);
                                 history[store->head()] = rows();
                               }).summary;
  EXPECT_GT(summary.head, 42'000);
  restore();
  EXPECT_EQ(store->head(), summary.head);
  EXPECT_EQ(store->document("head"), std::to_string(summary.head));
  EXPECT_TRUE(rows() == history.at(summary.head));
  rest();
  EXPECT_TRUE(rows() == history.at(summary.head));
  EXPECT_EQ(store->verify().rows, summary.rows);
}

TEST_F(Backup, HasWhatOnlyTheLogHasAndIgnoresTheLogThatItIsRestoredBeside) {
  store->stage_document("erased", "text");
  churn(100);
  upkeep();
  grant(30'000);
  store->stage_document("erased", std::nullopt);
  store->stage_document("logged", "text");
  pass(5);
  commit_without_upkeep();
  const Rows expected = rows();
  EXPECT_EQ(back_up().summary.last_commit.lease_time, now.lease_time);
  grant(30'001);
  commit_without_upkeep();

  restore();
  EXPECT_TRUE(rows() == expected);
  EXPECT_EQ(store->head(), 101);
  EXPECT_EQ(store->document("logged"), "text");
  EXPECT_EQ(store->document("erased"), std::nullopt);
  reopen();
  EXPECT_EQ(store->head(), 101);
}

TEST_F(Backup, OfFormat1IsVerifiedAsItIsAndMigratesWhenRestored) {
  fs::copy_file(HERE "/format-1.mdb", backup);
  {
    const db::Schema schema(db::Environment(backup, MDB_NOSUBDIR | MDB_NOLOCK, 1 << 30));
    db::Transaction transaction(schema.environment, db::Access::write);
    schema.mark_as_backup(transaction);
    transaction.commit();
  }
  const std::string before = bytes_in(backup);
  EXPECT_EQ(verify_path(backup).leases, 300);
  EXPECT_TRUE(bytes_in(backup) == before);
  restore();
  EXPECT_TRUE(store->was_restored());
  grant(300);
  commit_without_upkeep();
  reopen();
  EXPECT_EQ(store->verify().leases, 301);
}

TEST_F(Backup, OfAServerWithFormat1HasThatFormat) {
  grant_many(0, 10);
  commit();
  dump();
  leasehold::store(&dumped[sizeof(db::RecordHead)], uint32_t{1});
  BackupWriter writer(backup);
  writer.add(dumped);
  EXPECT_EQ(writer.finish().summary.leases, 10);

  const db::Schema schema(db::Environment(backup, MDB_NOSUBDIR | MDB_NOLOCK, 1 << 30));
  const db::Transaction transaction = schema.read();
  EXPECT_EQ(load<uint32_t>(&transaction.get(schema.meta, bytes_of("format")).value()[4]), 1);
  EXPECT_FALSE(transaction.get(schema.meta, bytes_of("log")));
}

TEST_F(Backup, SlowClientDoesNotMakeTheStoreGrow) {
  reopen({.journal_bytes = 256 << 10, .max_backlog = 100});
  grant_many(0, 20'000);
  const auto work = [&] {
    for (int round = 0; round < 100; ++round) churn(100);
  };
  work();
  work();
  const auto size = fs::file_size(directory + "/data.mdb");
  store->dump([&](Bytes) {
    work();  // 20 MB of pages, if none could be reused
    return false;
  });
  EXPECT_LT(fs::file_size(directory + "/data.mdb"), size + (2 << 20));
}

TEST_F(Backup, BeginsAgainIfTheJournalOvertakesIt) {
  reopen({.journal_bytes = 1, .max_backlog = 1});
  churn(1000);
  int overtakings = 1;
  back_up([&] {
    if (overtakings-- > 0) churn(1000);
  });
  const Rows expected = rows();
  restore();
  EXPECT_TRUE(rows() == expected);
}

TEST_F(Backup, GivesUpIfTheJournalAlwaysOvertakesIt) {
  reopen({.journal_bytes = 1, .max_backlog = 1});
  EXPECT_MENTIONS(error_of([&] { back_up([&] { churn(10); }); }), "raise journal-size");
  EXPECT_FALSE(fs::exists(backup));
}

TEST_F(Backup, DumpThatIsCutOrChangedMakesNoFile) {
  churn(100);
  back_up();
  fs::remove(backup);
  const auto error_from = [&](Bytes dump) {
    return error_of([&] {
      BackupWriter writer(backup);
      writer.add(dump);
      writer.finish();
    });
  };
  EXPECT_MENTIONS(error_from(Bytes(dumped).first(dumped.size() - 1)), "cut short");
  EXPECT_MENTIONS(error_from(bytes_of("<html>a proxy's page</html>")), "is not a store");
  dumped[dumped.size() / 2] ^= 1;
  EXPECT_MENTIONS(error_from(dumped), "fails its checksum");
  EXPECT_EQ(std::distance(fs::directory_iterator(temporary.path()), {}), 1);
}

TEST_F(Backup, FileThatAppearsMeanwhileIsKept) {
  EXPECT_MENTIONS(error_of([&] { back_up([&] { std::ofstream(backup) << "mine"; }); }),
                  "exists already");
  EXPECT_EQ(fs::file_size(backup), 4);
}

// Corruption that every checksum agrees with, as a fault of our own would be.
class Verify : public Backup {
 protected:
  using Edit = std::function<void(const db::Schema&, db::Transaction&)>;

  void SetUp() override {
    for (uint32_t number = 1; number <= 3; ++number) {
      grant(number);
      commit();
    }
    rest();
  }

  std::string error_after(const Edit& edit) {
    store.reset();
    {
      const db::Schema schema(db::Environment(directory, MDB_NOTLS, 1 << 30));
      db::Transaction transaction(schema.environment, db::Access::write);
      edit(schema, transaction);
      transaction.commit();
    }
    return error_of([&] { verify_path(directory); });
  }

  static Edit put_row(Seq seq, uint32_t number, Seconds ends = 5000) {
    return [=](const db::Schema& schema, db::Transaction& transaction) {
      const std::string change =
          encoded({.address = nth_address(number), .ends = ends, .state = State::active});
      db::Rows::Writer(db::Rows(schema), transaction).put({seq, view(change)});
    };
  }

  static constexpr std::array<uint8_t, 8> second_batch{0, 0, 0, 0, 0, 0, 0, 2};
};

TEST_F(Verify, RowMustBeWhatItsEventSays) {
  EXPECT_EQ(error_after(put_row(2, 2)), "(no error)");
  EXPECT_MENTIONS(error_after(put_row(2, 2, 4000)), "10.0.0.2 is not what event 2 says");
  EXPECT_MENTIONS(error_after(put_row(1, 2)), "10.0.0.2 is not what event 2 says");
  EXPECT_MENTIONS(error_after(put_row(9, 2)), "event 9, which has not happened");
  EXPECT_MENTIONS(error_after(put_row(3, 0)), "10.0.0.0 is not what event 3 says");
}

TEST_F(Verify, MissingRowIsFound) {
  EXPECT_MENTIONS(error_after([](const db::Schema& schema, db::Transaction& transaction) {
                    std::array<uint8_t, 16> key{};
                    nth_address(2).write_v6(key.data());
                    transaction.erase(schema.rows, key);
                  }),
                  "the row of 10.0.0.2 is missing");
}

TEST_F(Verify, MissingBatchIsFound) {
  EXPECT_MENTIONS(error_after([](const db::Schema& schema, db::Transaction& transaction) {
                    transaction.erase(schema.journal, second_batch);
                  }),
                  "has lost events 2 to 2");
}

TEST_F(Verify, DamagedOldBatchIsFoundAndCostsABackupNoLease) {
  EXPECT_MENTIONS(error_after([](const db::Schema& schema, db::Transaction& transaction) {
                    std::ranges::fill(db::Cursor(transaction, schema.journal).put(second_batch, 72),
                                      0);
                  }),
                  "fails its checksum");
  reopen();
  const BackupWriter::Result result = back_up();
  EXPECT_EQ(result.damaged_batches, 1);
  EXPECT_EQ(result.summary.leases, 3);
  EXPECT_EQ(result.summary.events, 1);
}

TEST_F(Verify, LeaseWithinADelegatedPrefixIsFound) {
  const auto lease = [&](const char* address, uint8_t length) {
    stage({.address = Address::parse(address).value_or(Address()),
           .state = State::active,
           .prefix_length = length});
    commit();
  };
  lease("fd00:0:0:100::", 56);
  lease("fd00:0:0:200::", 56);
  EXPECT_EQ(store->verify().leases, 5);
  lease("fd00:0:0:1f0::", 60);
  EXPECT_MENTIONS(error_of([&] { store->verify(); }), "fd00:0:0:100:: and fd00:0:0:1f0:: overlap");
}

TEST_F(Verify, FindsNoFaultWhileTheWriterCompactsAndTrims) {
  reopen({.journal_bytes = 400 << 10, .max_backlog = 3000});
  std::atomic<bool> done = false;
  const std::jthread writer([&] {
    for (int round = 0; round < 300; ++round) churn(300);
    done = true;
  });
  while (!done) ASSERT_EQ(error_of([&] { store->verify(); }), "(no error)");
}

}  // namespace
}  // namespace leasehold

#include <sched.h>
#include <sys/mount.h>

#include <algorithm>
#include <fstream>
#include <random>

#include "lease-db/store/checksum.h"
#include "lease-db/verify.h"
#include "tests/lease-db/fixture.h"

namespace leasehold {
namespace {

TEST(Checksum, IsCrc32cAtEverySizeAndAlignment) {
  std::mt19937 random(1);
  Buffer bytes(600);
  std::ranges::generate(bytes, random);
  for (size_t begin = 0; begin < 8; ++begin) {
    uint32_t expected = 0xffffffff;
    for (size_t end = begin; end < bytes.size(); ++end) {
      ASSERT_EQ(db::checksum(Bytes(bytes).subspan(begin, end - begin)), expected);
      expected ^= bytes[end];
      for (int bit = 0; bit < 8; ++bit) expected = expected >> 1 ^ (expected & 1) * 0x82f63b78;
    }
  }
}

class Refusing : public StoreFixture {
 protected:
  // Leaves compacted rows, uncompacted changes and a document, and returns the closed file's bytes.
  std::string populate() {
    grant_many(0, 1500);
    grant(7, {{Attribute::hostname, "folded-name"}});
    store->stage_document("config", "document-text");
    commit();
    rest();
    grant_many(1400, 200);
    grant(8, {{Attribute::hostname, "unfolded-name"}});
    commit();
    expected = rows();
    reopen();  // which takes the log's commits into the file
    store.reset();
    log = bytes_in(directory + "/data.wal");
    const std::string bytes = bytes_in(file);
    // What is allocated ahead holds nothing.
    return bytes.substr(0, (bytes.find_last_not_of('\0') / 4096 + 1) * 4096);
  }

  std::string open_with(const std::string& bytes) {
    store.reset();
    std::ofstream(file) << bytes;
    std::ofstream(directory + "/data.wal") << log;
    return error_of([&] { reopen(); });
  }

  void expect_refused_or_intact(const std::string& bytes) {
    const std::string error = open_with(bytes);
    if (store) {
      EXPECT_TRUE(rows() == expected);
      EXPECT_EQ(store->document("config"), "document-text");
    } else {
      EXPECT_MENTIONS(error, "the store is damaged");
    }
  }

  static std::string replaced(std::string bytes, std::string_view from, std::string_view to) {
    for (size_t at = 0; (at = bytes.find(from, at)) != std::string::npos; at += to.size()) {
      bytes.replace(at, from.size(), to);
    }
    return bytes;
  }

  std::string file = directory + "/data.mdb";
  std::string log;
  Rows expected;
};

TEST_F(Refusing, SecondServerIsToldThatTheStoreIsInUse) {
  EXPECT_MENTIONS(error_of([&] { Store second(directory); }), directory + ": the store is in use");
  grant(1);
  commit();
}

TEST_F(Refusing, DirectoryThatCannotBeMadeIsNamedWithARemedy) {
  EXPECT_MENTIONS(error_of([&] { Store inside(file + "/data"); }), "Not a directory; set data-dir");
}

TEST_F(Refusing, NewerFormatIsRefused) {
  const auto record = [](uint32_t format) {
    std::array<uint8_t, 8> value{};
    leasehold::store(&value[4], format);
    leasehold::store(value.data(), db::checksum({&value[4], 4}, db::checksum(bytes_of("format"))));
    return std::string(text_of(value));
  };
  EXPECT_MENTIONS(open_with(replaced(populate(), record(2), record(3))), "the store has format 3");
}

TEST_F(Refusing, UndamagedFileIsNot) {
  EXPECT_EQ(open_with(populate()), "(no error)");
  EXPECT_TRUE(rows() == expected);
}

TEST_F(Refusing, EmptiedFileIsNotANewStore) {
  EXPECT_MENTIONS(open_with(""), "the store is damaged: the file is empty");
}

TEST_F(Refusing, MissingFileIsNotANewStoreWhicheverWitnessIsLeft) {
  for (const char* also_gone : {"/lock.mdb", "/used"}) {
    store.reset();
    std::filesystem::rename(file, file + ".aside");
    std::filesystem::remove(directory + also_gone);
    EXPECT_MENTIONS(error_of([&] { reopen(); }), "the file is missing");
    std::filesystem::rename(file + ".aside", file);
    reopen();
  }
}

TEST_F(Refusing, CreationThatWasInterruptedIsDoneAgain) {
  store.reset();
  for (const char* name : {"/data.mdb", "/lock.mdb", "/used"})
    std::filesystem::remove(directory + name);
  std::ofstream(file + ".new") << "half";
  reopen();
  EXPECT_EQ(store->head(), 0);
}

TEST_F(Refusing, ChangedByteInARowABatchOrADocumentIsFound) {
  const std::string bytes = populate();
  EXPECT_MENTIONS(open_with(replaced(bytes,
                                     "\x0b"
                                     "folded",
                                     "\x0b"
                                     "Folded")),
                  "a lease fails");
  EXPECT_MENTIONS(open_with(replaced(bytes, "unfolded", "Unfolded")), "batch at event 1502 fails");
  EXPECT_MENTIONS(open_with(replaced(bytes, "document-", "Document-")), "a document fails");
}

TEST_F(Refusing, FileCutAnywhereIsRefusedOrHasLostNothing) {
  const std::string bytes = populate();
  for (size_t size = 100; size < bytes.size(); size += 3000) {
    expect_refused_or_intact(bytes.substr(0, size));
  }
  EXPECT_MENTIONS(open_with(bytes.substr(0, bytes.size() / 2)), "cut short");
}

TEST_F(Refusing, AnyOverwrittenPageIsRefusedOrHasLostNothing) {
  const std::string bytes = populate();
  std::mt19937 random(1);
  for (size_t page = 0; page < bytes.size(); page += 4096) {
    expect_refused_or_intact(std::string(bytes).replace(page, 4096, 4096, '\0'));
    std::string noisy = bytes;
    std::generate_n(&noisy[page + 16], 4096 - 16, random);  // the page's head stays plausible
    expect_refused_or_intact(noisy);
  }
}

// The store is on a small file system of its own, in a private mount namespace.
class FullDisk : public StoreFixture {
 protected:
  void SetUp() override {
    store.reset();
    if (unshare(CLONE_NEWNS) != 0 || mount("", "/", "", MS_REC | MS_PRIVATE, nullptr) != 0 ||
        mount("tmpfs", directory.c_str(), "tmpfs", 0, "size=16m") != 0) {
      GTEST_SKIP() << "mounting a small file system needs root";
    }
  }
  void TearDown() override {
    store.reset();
    umount(directory.c_str());
  }

  void fill_disk() const {
    std::ofstream out(filler);
    while (out << std::string(4096, 'x') << std::flush) {
    }
  }

  // Returns how many addresses were granted; the last `batch` of them are still staged.
  uint32_t grant_until_full(uint32_t batch) {
    uint32_t granted = 0;
    do {
      grant_many(granted, batch);
      granted += batch;
    } while (store->commit(now));
    return granted;
  }

  std::string filler = directory + "/filler";
};

TEST_F(FullDisk, CommitKeepsWhatIsStagedAndSucceedsLater) {
  reopen({.max_backlog = 1000});
  fill_disk();
  const uint32_t granted = grant_until_full(100);
  store->stage_document("key", "value");
  stage({.address = nth_address(0), .flags = change_flag::partial, .state = State::ended});
  EXPECT_FALSE(store->commit(now));
  EXPECT_EQ(store->head(), granted - 100);
  EXPECT_EQ(rows().size(), granted - 100);

  std::filesystem::remove(filler);
  commit();
  rest();
  reopen();
  EXPECT_EQ(store->head(), granted + 1);
  EXPECT_EQ(rows().size(), granted);
  EXPECT_EQ(store->document("key"), "value");
}

TEST_F(FullDisk, CompactionThatRunsOutOfRoomHalfwayIsRepeated) {
  reopen();
  for (uint32_t first = 0; first < 50'000; first += 1000) {
    grant_many(first, 1000);
    commit();
  }
  reopen({.max_backlog = 1});  // the next commit must compact more than it made room for
  fill_disk();
  EXPECT_FALSE(store->commit(now));
  std::filesystem::remove(filler);
  commit();
  EXPECT_EQ(store->backlog(), 0);
  EXPECT_EQ(rows().size(), 50'000);
}

TEST_F(FullDisk, TrimmingGoesOnAndMakesRoom) {
  reopen({.journal_age = 100, .max_backlog = 1000});
  grant_many(0, 20'000);
  commit();
  fill_disk();
  grant_until_full(100);
  pass(200);
  bool committed = false;
  for (int attempt = 0; attempt < 5 && !committed; ++attempt) committed = store->commit(now);
  EXPECT_TRUE(committed);
  EXPECT_GT(store->oldest(), 20'000);
}

TEST_F(FullDisk, LoggedCommitsThatTheDatabaseHasNoRoomForSurviveStopsAndStarts) {
  reopen();
  fill_disk();
  const uint32_t committed = grant_until_full(100) - 100;
  ASSERT_FALSE(store->close());
  for (int start = 0; start < 2; ++start) {
    reopen();
    EXPECT_EQ(store->verify().leases, committed);
    grant(committed);
    EXPECT_FALSE(store->commit(now));
  }
  std::filesystem::remove(filler);
  commit();
  const std::string database = bytes_in(directory + "/data.mdb");
  grant(committed + 1);
  commit_without_upkeep();
  EXPECT_TRUE(bytes_in(directory + "/data.mdb") == database) << "the log is in use again";
  reopen();
  EXPECT_EQ(rows().size(), committed + 2);
}

TEST_F(FullDisk, StoreWithNoRoomForALogCommitsWithout) {
  reopen();
  ASSERT_TRUE(store->close());
  store.reset();
  std::filesystem::remove(directory + "/data.wal");
  fill_disk();
  reopen();
  grant(1);
  commit_without_upkeep();
  reopen();
  EXPECT_EQ(rows().size(), 1);
}

TEST_F(FullDisk, LogTakesLittleOfASmallDisk) {
  reopen();
  for (uint32_t number = 0; number < 3000; ++number) {
    grant(number);
    commit();
  }
  EXPECT_LE(std::filesystem::file_size(directory + "/data.wal"), 1 << 20);
}

TEST_F(FullDisk, StoreOpensAndIsRead) {
  reopen();
  grant(1);
  commit();
  fill_disk();
  reopen();
  EXPECT_EQ(rows().size(), 1);
}

}  // namespace
}  // namespace leasehold

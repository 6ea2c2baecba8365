#include <algorithm>
#include <atomic>
#include <fstream>
#include <random>
#include <thread>

#include "lease-db/verify.h"
#include "tests/lease-db/fixture.h"

namespace leasehold {
namespace {

using Storing = StoreFixture;

const Mac machine = *Mac::parse("52:54:00:13:2c:8d");

TEST_F(Storing, ReadersSeeOnlyWhatIsCommitted) {
  grant(1);
  store->stage_document("config", "text");
  EXPECT_EQ(store->staged_bytes(), sizeof(ChangeHead) + 10);
  EXPECT_EQ(store->head(), 0);
  EXPECT_EQ(store->oldest(), 1);
  EXPECT_TRUE(rows().empty());
  EXPECT_FALSE(store->document("config"));

  commit();
  EXPECT_EQ(store->staged_bytes(), 0);
  EXPECT_EQ(store->head(), 1);
  EXPECT_EQ(rows().size(), 1);
  EXPECT_EQ(store->document("config"), "text");
}

TEST_F(Storing, StreamAndStampSurviveReopening) {
  const std::string stream = store->stream();
  commit();
  reopen();
  EXPECT_EQ(store->stream(), stream);
  EXPECT_EQ(store->last_stamp().wall_ms, now.wall_ms);
  EXPECT_EQ(store->last_stamp().lease_time, now.lease_time);
  EXPECT_NE(Store(temporary.path() + "/other").stream(), stream);
}

TEST_F(Storing, PartialChangeIsCompletedFromStagedUncompactedAndCompactedRows) {
  const auto grant_whole = [&](uint32_t number) {
    stage({.address = nth_address(number), .mac = machine, .state = State::active},
          {{Attribute::hostname, "old"}, {Attribute::host, "node"}});
  };
  grant_whole(1);
  commit();
  rest();
  grant_whole(2);
  commit();
  grant_whole(3);
  for (const uint32_t number : {1, 2, 3}) {
    stage({.address = nth_address(number), .flags = change_flag::partial, .state = State::ended},
          {{Attribute::hostname, "new"}});
  }
  commit();
  for (const uint32_t number : {1, 2, 3}) {
    EXPECT_EQ(rows().at(nth_address(number)).change,
              encoded({.address = nth_address(number), .mac = machine, .state = State::ended},
                      {{Attribute::hostname, "new"}, {Attribute::host, "node"}}));
  }
}

TEST_F(Storing, IdleStoreDrainsItsBacklogInSlices) {
  grant_many(0, 10'000);
  commit();
  EXPECT_FALSE(store->needs_upkeep(now));
  pass(2);
  ASSERT_TRUE(store->needs_upkeep(now));
  commit();
  EXPECT_GT(store->backlog(), 0);
  rest();
  EXPECT_EQ(store->backlog(), 0);
  EXPECT_EQ(rows().size(), 10'000);
}

TEST_F(Storing, TrickleThatNeverPausesIsCompactedToo) {
  for (uint32_t second = 0; second < 60; ++second) {
    grant(second);
    commit();
    pass(1);
  }
  EXPECT_LT(store->backlog(), 30);
}

TEST_F(Storing, OldBatchesAreTrimmedAndTheGapIsReported) {
  reopen({.journal_age = 100});
  grant(1);
  commit();
  pass(60);
  grant(2);
  commit();
  pass(60);
  rest();
  const auto ignore = [](Seq, Stamp, Change) { return true; };
  EXPECT_EQ(store->oldest(), 2);
  EXPECT_FALSE(store->scan_events(0, ignore));
  EXPECT_TRUE(store->scan_events(1, ignore));

  pass(100);
  rest();
  EXPECT_EQ(store->oldest(), 3);
  EXPECT_FALSE(store->scan_events(1, ignore));
  EXPECT_TRUE(store->scan_events(2, ignore));
  EXPECT_EQ(rows().size(), 2);
}

TEST_F(Storing, OnlyCompactedBatchesAreTrimmedForSize) {
  reopen({.journal_bytes = 1});
  grant(1);
  commit();
  EXPECT_EQ(store->oldest(), 1);
  rest();
  EXPECT_EQ(store->oldest(), 2);
}

TEST_F(Storing, VisitorsStopAScan) {
  grant_many(0, 5);
  commit();
  int visits = 0;
  store->scan_rows(Range::everything(), [&](Seq, Change) { return ++visits < 2; });
  EXPECT_EQ(visits, 2);
  EXPECT_TRUE(store->scan_events(1, [&](Seq, Stamp, Change) { return ++visits < 4; }));
  EXPECT_EQ(visits, 4);
}

TEST_F(Storing, DocumentsAreScannedByPrefixAndErased) {
  const std::string large(200'000, 'x');
  for (const char* key : {"host/c", "host/a", "host/b", "host/d", "hosts", "cursor/a"}) {
    store->stage_document(key, large);
  }
  commit();
  store->stage_document("host/b", std::nullopt);
  store->stage_document("absent", std::nullopt);
  store->stage_document("empty", "");
  commit();
  std::string keys;
  store->scan_documents("host/", [&](std::string_view key, std::string_view value) {
    keys += key;
    EXPECT_EQ(value, large);
  });
  EXPECT_EQ(keys, "host/ahost/chost/d");
  EXPECT_EQ(store->document("empty"), "");
}

TEST_F(Storing, UnusableDocumentKeyIsRefusedBeforeItCanSpoilACommit) {
  EXPECT_THROW(store->stage_document("", "x"), Error);
  EXPECT_THROW(store->stage_document(std::string(512, 'k'), "x"), Error);
  commit();
}

TEST_F(Storing, SlowVisitorPinsNoPages) {
  grant_many(0, 100);
  commit();
  rest();
  const auto size = [&] { return std::filesystem::file_size(directory + "/data.mdb"); };
  const auto before = size();
  store->scan_rows(Range::everything(), [&](Seq, Change) {
    store->stage_document("large", std::string(50'000, 'x'));
    return store->commit(now) && store->upkeep(now);
  });
  EXPECT_LT(size(), before + 1'000'000);  // a pinned file would take 5 MB
}

TEST_F(Storing, ReaderMissesNothingWhileOneThreadCommitsAndAnotherCompactsAndTrims) {
  constexpr uint32_t count = 3000;
  reopen({.journal_bytes = 1, .max_backlog = 2000});
  grant_many(0, count);
  commit();
  std::atomic<int> scans = 0;
  const std::jthread folder([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) store->needs_upkeep(now) ? upkeep() : std::this_thread::yield();
  });
  std::jthread reader([&](const std::stop_token& stop) {
    for (; !stop.stop_requested(); ++scans) {
      const Seq head = store->head();
      const Rows found = rows();
      EXPECT_EQ(found.size(), count);
      // The addresses are written in turn, so the last `count` changes cover them all.
      EXPECT_TRUE(std::ranges::all_of(
          found, [&](const auto& row) { return row.second.seq + count > head; }));
    }
  });
  for (uint32_t round = 0; round < 100 || scans < 10; ++round) {
    grant_many(round * 300 % count, 300);
    commit_without_upkeep();
  }
}

// Each commit says in two documents how far it has come. Every fifth is too large for the log.
TEST_F(Storing, ReaderSeesACommitWholeWhicheverWayItTakes) {
  reopen({.log_bytes = 64 << 10});
  std::atomic<int> looks = 0;
  const std::jthread folder([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) store->needs_upkeep(now) ? upkeep() : std::this_thread::yield();
  });
  const std::jthread reader([&](const std::stop_token& stop) {
    for (Seq read = 0; !stop.stop_requested(); ++looks) {
      std::vector<Seq> told;
      store->scan_documents("head/", [&](std::string_view, std::string_view value) {
        told.push_back(std::stoull(std::string(value)));
      });
      if (told.empty()) continue;
      EXPECT_EQ(told, std::vector(2, told[0]));
      EXPECT_GE(rows().at(nth_address(0)).seq, told[0]);
      EXPECT_TRUE(store->scan_events(read, [&](Seq seq, Stamp, Change) { return seq == ++read; }));
      EXPECT_GE(read, told[0]);
    }
  });
  for (uint32_t round = 0; round < 300 || looks < 10; ++round) {
    grant(0);
    for (const char* key : {"head/a", "head/b"})
      store->stage_document(key, std::to_string(store->head() + 1));
    if (round % 5 == 0) store->stage_document("large", std::string(70'000, 'x'));
    commit_without_upkeep();
  }
}

TEST_F(Storing, CommitsCompactByThemselvesRatherThanLetTheBacklogPassItsLimit) {
  reopen({.max_backlog = 1000});
  for (uint32_t round = 0; round < 100; ++round) {
    grant_many(round * 90, 90);
    commit_without_upkeep();
    ASSERT_LE(store->backlog(), 1000);
  }
  EXPECT_EQ(rows().size(), 9000);
}

TEST_F(Storing, UpkeepThatKeepsUpNeverLeavesCompactionToACommit) {
  reopen({.max_backlog = 100'000});
  std::minstd_rand random;
  for (int round = 0; round < 600; ++round) {
    for (int left = 500; left > 0; --left) grant(random() % 40'000);
    const size_t before = store->backlog();
    commit_without_upkeep();
    ASSERT_EQ(store->backlog(), before + 500);
    while (store->needs_upkeep(now)) upkeep();
  }
}

TEST_F(Storing, AddressThatEverySweepPassesOverKeepsItsLastChange) {
  const StoreOptions options{.journal_bytes = 1, .max_backlog = 2000};
  reopen(options);
  for (uint32_t round = 0; round < 50; ++round) {
    grant_many(round * 200 % 3000, 200);
    stage({.address = nth_address(9000), .flags = change_flag::partial, .state = State::active},
          {{Attribute::host, round == 0 ? "node" : ""}});
    commit();
    if (round % 7 == 0) reopen(options);
    const Row row = rows().at(nth_address(9000));
    ASSERT_EQ(row.seq, store->head());
    ASSERT_EQ(text_of(view(row.change).attribute(Attribute::host)), "node");
  }
  EXPECT_GT(store->oldest(), 5000);
}

// Version 0.1.0 wrote the file: four rounds of grants to 300 addresses, with the round as `ends`,
// and the last one cut short in the middle of a pass.
TEST_F(Storing, FileOfFormat1OpensWhole) {
  store.reset();
  std::filesystem::copy_file(HERE "/format-1.mdb", directory + "/data.mdb",
                             std::filesystem::copy_options::overwrite_existing);
  reopen();
  Rows expected;
  for (uint32_t step = 0; step < 1030; ++step) {
    const Address address = nth_address(step * 7 % 300);
    expected[address] = {step + 1,
                         encoded({.address = address, .ends = step / 300, .state = State::active})};
  }
  EXPECT_TRUE(rows() == expected);
  EXPECT_EQ(store->document("config"), "text");
  EXPECT_GT(store->backlog(), 200);
  rest();
  EXPECT_EQ(store->backlog(), 0);
  EXPECT_TRUE(rows() == expected);
}

TEST_F(Storing, PagesThatWereReadDoNotStayResident) {
  const auto resident_kib = [&] {
    std::ifstream maps("/proc/self/smaps");
    std::string word;
    while (maps >> word && !word.ends_with("/data.mdb")) {
    }
    while (maps >> word && word != "Rss:") {
    }
    maps >> word;
    return std::stoul(word);
  };
  grant_many(0, 100'000);
  commit();
  rest();

  // A scan shows that the measure sees pages, unless the kernel reclaims them just then.
  bool pages_seen = false;
  for (int attempt = 0; attempt < 10 && !pages_seen; ++attempt) {
    reopen();
    EXPECT_LT(resident_kib(), 100);
    EXPECT_EQ(rows().size(), 100'000);
    pages_seen = resident_kib() > 3000;
  }
  EXPECT_TRUE(pages_seen);
}

// Drives the store and a plain map with the same random steps.
class Model : public StoreFixture, public testing::WithParamInterface<unsigned> {
 protected:
  struct Journalled {
    std::string change;
    Seconds time = 0;
  };

  using Documents = std::map<std::string, std::string>;

  uint32_t below(uint32_t bound) { return random() % bound; }

  void stage_random_change() {
    ChangeHead head{.address = nth_address(below(400)), .ends = below(9999)};
    head.state = static_cast<State>(below(5));
    if (below(2) == 0) head.mac = Mac{{2, 0, 0, 0, 0, static_cast<uint8_t>(below(256))}};
    Attributes attributes;
    for (uint32_t left = below(3); left > 0; --left) {
      attributes[static_cast<Attribute>(below(9))].assign(1 + below(255), char('a' + below(26)));
    }
    const bool partial = below(3) == 0;
    head.flags = partial ? change_flag::partial : 0;
    stage(head, attributes);

    head.flags = 0;
    if (partial && staged_rows.contains(head.address)) inherit(head, attributes);
    events.push_back({encoded(head, attributes)});
    if (head.state != State::none)
      staged_rows[head.address] = {events.size(), events.back().change};
  }

  void inherit(ChangeHead& head, Attributes& attributes) const {
    const Change previous = view(staged_rows.at(head.address).change);
    if (!head.mac) head.mac = previous.head().mac;
    for (int tag = 0; tag < 9; ++tag) {
      attributes.emplace(Attribute(tag), text_of(previous.attribute(Attribute(tag))));
    }
  }

  void stage_random_document() {
    const std::string key = "key/" + std::to_string(below(8));
    std::optional<std::string> value;
    if (below(3) != 0) value.emplace(below(below(8) == 0 ? 200'000 : 9), char('a' + below(26)));
    store->stage_document(key, value);
    staged_documents.erase(key);
    if (value) staged_documents[key] = *value;
  }

  void commit_both() {
    const size_t added = events.size() - committed;
    const bool with_upkeep = below(3) == 0;
    with_upkeep ? commit() : commit_without_upkeep();
    for (; committed < events.size(); ++committed) events[committed].time = now.lease_time;
    committed_rows = staged_rows;
    committed_documents = staged_documents;
    EXPECT_LE(store->backlog(), std::max(options.max_backlog, with_upkeep ? 0 : added));
  }

  void crash() {
    reopen(options);
    events.resize(committed);
    staged_rows = committed_rows;
    staged_documents = committed_documents;
  }

  void compare_documents() {
    Documents found;
    store->scan_documents("key/", [&](std::string_view key, std::string_view value) {
      EXPECT_TRUE(found.empty() || found.rbegin()->first < key);
      found.emplace(key, value);
    });
    ASSERT_TRUE(found == committed_documents);
    const std::string key = "key/" + std::to_string(below(8));
    ASSERT_TRUE(store->document(key) ==
                (found.contains(key) ? std::optional(found[key]) : std::nullopt));
  }

  void compare_rows() {
    ASSERT_TRUE(rows() == committed_rows);
    const Range low{nth_address(below(100)), nth_address(100 + below(100))};
    const Range high{nth_address(200 + below(100)), nth_address(300 + below(100))};
    Rows some = committed_rows;
    std::erase_if(some,
                  [&](auto& row) { return !low.contains(row.first) && !high.contains(row.first); });
    ASSERT_TRUE(rows({low, high}) == some);
  }

  void compare_events() {
    ASSERT_EQ(store->head(), committed);
    Seq last = store->oldest() - 1 + below(committed + 2 - store->oldest());
    EXPECT_TRUE(store->scan_events(last, [&](Seq seq, Stamp stamp, Change change) {
      EXPECT_EQ(seq, ++last);
      EXPECT_EQ(text_of(change.bytes()), events.at(seq - 1).change);
      EXPECT_EQ(stamp.lease_time, events.at(seq - 1).time);
      return true;
    }));
    EXPECT_EQ(last, committed);
  }

  std::mt19937 random{GetParam()};
  const StoreOptions options{.journal_bytes = 40'000,
                             .max_backlog = size_t{1} << GetParam(),
                             .log_bytes = 16'384U << GetParam() % 7};
  std::vector<Journalled> events;
  size_t committed = 0;
  Rows staged_rows;
  Rows committed_rows;
  Documents staged_documents;
  Documents committed_documents;
};

TEST_P(Model, StoreAgreesThroughCommitsCompactsTrimsAndCrashes) {
  reopen(options);
  for (int step = 0; step < 200 && !HasFailure(); ++step) {
    for (uint32_t left = below(below(10) == 0 ? 300 : 30); left > 0; --left) stage_random_change();
    for (uint32_t left = below(3); left > 0; --left) stage_random_document();
    if (below(4) != 0) commit_both();
    if (below(40) == 0) {
      ASSERT_TRUE(store->close());
    }
    if (below(8) == 0) crash();
    if (below(10) == 0) pass(below(8));
    compare_rows();
    compare_events();
    compare_documents();
    EXPECT_EQ(store->verify().head, committed);
  }
  commit_both();
  rest();
  EXPECT_EQ(store->backlog(), 0);
  EXPECT_GT(store->oldest(), 1);
  compare_rows();
}

INSTANTIATE_TEST_SUITE_P(Seeds, Model, testing::Values(0, 5, 8, 9, 10, 20));

using LargeCommit = StoreFixture;

TEST_F(LargeCommit, KeepsEveryEventInPartsThatAreTrimmedOneByOne) {
  constexpr uint32_t count = 120'000;
  grant_many(0, count);
  commit();
  const int64_t wall_ms = now.wall_ms;
  const auto expect_events_from = [&](Seq next) {
    EXPECT_TRUE(store->scan_events(next - 1, [&](Seq seq, Stamp stamp, Change change) {
      return seq == next && stamp.wall_ms == wall_ms &&
             change.head().address == nth_address(next++ - 1);
    }));
    EXPECT_EQ(next, count + 1);
  };
  reopen();
  expect_events_from(1);
  EXPECT_EQ(rows().size(), count);
  reopen({.journal_bytes = 2 << 20});
  rest();
  EXPECT_GT(store->oldest(), 1);
  ASSERT_LT(store->oldest(), count);
  expect_events_from(store->oldest());
  EXPECT_NO_THROW(store->verify());
}

}  // namespace
}  // namespace leasehold

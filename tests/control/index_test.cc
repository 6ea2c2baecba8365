#include <fmt/core.h>

#include <fstream>

#include "control/server/leases/address_records.h"
#include "control/server/leases/history.h"
#include "tests/dataplane/fixture4.h"
#include "tests/dataplane/properties/seeds.h"
#include "tests/lease-db/fixture.h"

namespace leasehold::test {
namespace {

using namespace std::chrono_literals;

constexpr uint32_t machines = 20'000;
constexpr uint32_t names = 2000;  // of which the first are configured hosts
constexpr uint32_t configured = 20;

Address some_address(Dice& dice) {
  const uint32_t number = dice.below(6000);
  return dice.one_in(2) ? nth_address(number) : Address(ip("fd00::").bits() + number);
}

// The store's rows and events are all that an index sees, so they need not make sense together.
void write_changes(TestServer& server, Dice& dice, unsigned count) {
  for (unsigned i = 1; i <= count; ++i) {
    Attributes attributes;
    if (dice.one_in(4)) attributes[Attribute::host] = fmt::format("node-{}", dice.below(names));
    const ChangeHead head{.address = some_address(dice),
                          .ends = infinite,
                          .mac = dice.one_in(20) ? Mac() : machine(dice.below(machines)),
                          .flags = dice.among(std::array<uint16_t, 3>{0, change_flag::keyed_by_id,
                                                                      change_flag::partial}),
                          .state = static_cast<State>(dice.below(5))};
    server.store().stage(view(encoded(head, attributes)));
    if (i % 2000 != 0 && i != count) continue;
    server.clock().advance(1);
    ASSERT_TRUE(server.store().commit({server.clock().wall_ms(), server.now()}));
  }
}

server::LookupKey some_subject(Dice& dice) {
  if (dice.one_in(4)) return Prefix{some_address(dice), 0};
  if (dice.one_in(2)) return machine(dice.below(machines));
  return fmt::format("node-{}", dice.below(dice.one_in(2) ? configured : names));
}

std::vector<Seq> numbers_in(const server::History& history) {
  std::vector<Seq> numbers;
  for (const server::History::Entry& entry : history.entries) numbers.push_back(entry.seq);
  return numbers;
}

size_t expect_same_rows(const server::Server& server, const server::Selector& selector) {
  Addresses scanned;
  server.store().scan_rows(Range::everything(), [&](Seq, Change row) {
    if (selector.covers(row)) scanned.push_back(row.head().address);
    return true;
  });
  Addresses found;
  for (const server::AddressRecord& record : server::records_of(server, selector))
    found.push_back(record.address);
  EXPECT_EQ(found, scanned);
  return found.size();
}

size_t expect_same_history(const server::Server& server, const server::Selector& selector,
                           server::HistoryBounds bounds) {
  const auto is_wanted = [&](Change change) { return selector.covers(change); };
  const server::History scanned = server::recent_history(server.store(), is_wanted, bounds);
  const server::History found = server::recent_history(
      server.store(), is_wanted, bounds, server.events_without(selector.event_keys()));
  EXPECT_EQ(numbers_in(found), numbers_in(scanned));
  if (found.entries.size() < bounds.entries) {
    EXPECT_EQ(std::tie(found.searched, found.since.wall_ms, found.is_whole),
              std::tie(scanned.searched, scanned.since.wall_ms, scanned.is_whole));
  }
  return found.entries.size();
}

TEST(StoreIndex, FindsWhatAScanOfEverythingFinds) {
  std::string config = subnet("10.0.0.0/16");
  for (uint32_t number = 0; number < configured; ++number)
    config += host(number, fmt::format("address = '10.0.1.{}'", number));
  size_t rows = 0;
  size_t events = 0;
  for_each_seed(4, [&](Dice& dice) {
    const uint64_t journal_bytes = dice.among(std::array{200'000, 100'000'000});
    TestServer server(config, {.store = {.journal_bytes = journal_bytes, .max_backlog = 4000}});
    const auto published = server.get().published();
    for (int round = 0; round < 16; ++round) {
      write_changes(server, dice, dice.among(std::array{1U, 300U, 3000U, 9000U}));
      for (int question = 0; question < 10; ++question) {
        const server::LookupKey subject = some_subject(dice);
        const server::Selector selector(subject, published->snapshot);
        rows += expect_same_rows(server.get(), selector);
        events += expect_same_history(server.get(), selector,
                                      {1 + dice.below(8), 1 + dice.below(80'000), 1h});
      }
    }
  });
  EXPECT_GT(rows, 200);
  EXPECT_GT(events, 400);
}

class Indexes : public StoreFixture {
 protected:
  void grant_to_own_machines(uint32_t first, uint32_t count) {
    for (uint32_t i = first; i < first + count; ++i)
      stage({.address = nth_address(i), .mac = machine(i), .state = State::active});
    commit();
  }
  // In the open file, wherever the text is.
  void damage(std::string_view text) const {
    std::fstream file(directory + "/data.mdb", std::ios::in | std::ios::out);
    std::ostringstream read;
    read << file.rdbuf();
    const std::string bytes = read.str();
    for (size_t at = 0; (at = bytes.find(text, at)) != std::string::npos; ++at)
      file.seekp(static_cast<std::streamoff>(at)).put('!');
  }
  static std::array<server::IndexKey, 1> key(uint32_t number) {
    return {server::key_of(machine(number))};
  }
};

TEST_F(Indexes, LeaveLittleToReadAsTheStoreGrows) {
  constexpr uint32_t count = 60'000;
  server::RowIndex row_index(*store);
  server::JournalIndex journal_index(*store);
  for (uint32_t first = 0; first < count; first += 200) {
    grant_to_own_machines(first, 200);
    if (first < count / 10 || first % 6000 == 0) row_index.catch_up();
  }
  rest();
  size_t rows_read = 0;
  size_t events_read = 0;
  constexpr uint32_t questions = 20;
  for (uint32_t number = 0; number < count; number += count / questions) {
    rows_read += rows(row_index.ranges_with(key(number))).size();
    events_read += count;
    for (const auto [first, last] : journal_index.ranges_without(key(number)))
      events_read -= last + 1 - first;
  }
  EXPECT_LT(rows_read / questions, count / 60);
  EXPECT_LT(events_read / questions, count / 15);
}

TEST_F(Indexes, DamagedEventsHideNoRowAndDamagedRowsStopNoServer) {
  server::StoreIndex index(*store);
  grant_to_own_machines(0, 10);
  index.rows.catch_up();
  grant(10, {{Attribute::hostname, "only-an-event"}});
  grant(11, {{Attribute::hostname, "also-a-row"}});
  grant_to_own_machines(10, 1);
  rest();
  damage("only-an-event");
  EXPECT_THAT(index.journal.ranges_without(key(10)), testing::SizeIs(1));
  EXPECT_TRUE(rows(index.rows.ranges_with(key(10))).contains(nth_address(10)));

  damage("also-a-row");
  server::StoreIndex fresh(*store);
  EXPECT_NO_THROW(fresh.step(); fresh.step());
  EXPECT_MENTIONS(error_of([&] { fresh.rows.ranges_with(key(10)); }), "damaged");
}

// As a standby's is when it has fallen behind.
TEST_F(Indexes, FollowAStoreThatIsReplaced) {
  server::RowIndex row_index(*store);
  server::JournalIndex journal_index(*store);
  grant_to_own_machines(0, 10);
  for (const Seq head : {20, 5}) {
    row_index.catch_up();
    journal_index.catch_up();
    const auto stranger = static_cast<uint32_t>(100 + head);
    const std::string row =
        encoded({.address = nth_address(1), .mac = machine(stranger), .state = State::active});
    ASSERT_TRUE(store->replace({store->stream(), head, now},
                               [&](const Store::Filling& fill) { fill.put_row(1, view(row)); }));
    EXPECT_EQ(rows(row_index.ranges_with(key(stranger))).size(), 1);
    EXPECT_THAT(journal_index.ranges_without(key(stranger)), IsEmpty());
    grant_to_own_machines(2, 1);
  }
}

}  // namespace
}  // namespace leasehold::test

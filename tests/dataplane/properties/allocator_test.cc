// The lease table and the choice of addresses, against models that are too simple to be wrong.

#include <algorithm>
#include <set>

#include "dataplane/leases/allocator.h"
#include "dataplane/leases/lease_table.h"
#include "tests/dataplane/properties/seeds.h"
#include "tests/support/client4.h"
#include "tests/support/client6.h"

namespace leasehold::test {
namespace {

// Steps 2, 4 and 5 of "Which address" in docs/protocol.md.
class PoolModel {
 public:
  explicit PoolModel(std::set<Address> addresses) : never_leased_(std::move(addresses)) {}

  // Empty if the pool is full.
  std::set<Address> choices_for(unsigned machine) const {
    for (const auto* list : {&leased_, &free_}) {
      const auto own = std::ranges::find(*list, machine, &Entry::machine);
      if (own != list->end()) return {own->address};
    }
    return never_leased_.empty() && !free_.empty() ? std::set{free_[0].address} : never_leased_;
  }

  void grant(unsigned machine, Address address, Seconds ends) {
    never_leased_.erase(address);
    for (auto* list : {&leased_, &free_})
      std::erase_if(*list, [&](const Entry& entry) { return entry.address == address; });
    leased_.push_back({address, machine, ends});
  }

  // Returns the address that it had, if any.
  Address release(unsigned machine) {
    const auto own = std::ranges::find(leased_, machine, &Entry::machine);
    if (own == leased_.end()) return {};
    free_.push_back(*own);
    leased_.erase(own);
    return free_.back().address;
  }

  void expire(Seconds now) {
    while (!leased_.empty() && leased_[0].ends < now) release(leased_[0].machine);
  }

  std::vector<Address> leased() const {
    std::set<Address> sorted;
    for (const Entry& entry : leased_) sorted.insert(entry.address);
    return {sorted.begin(), sorted.end()};
  }

 private:
  struct Entry {
    Address address;
    unsigned machine;
    Seconds ends;
  };

  std::set<Address> never_leased_;
  std::vector<Entry> leased_;  // both with the oldest first
  std::vector<Entry> free_;
};

// No lease ends in the second of a step, and no two in one step.
constexpr Seconds step_time = 10;
constexpr Seconds lease_time = 20 * step_time + 5;

// A pool of a random size, with holes where addresses are reserved.
struct RandomPool {
  RandomPool(Dice& dice, Family family) {
    const bool v4 = family == Family::v4;
    const Uint128 first = ip(v4 ? "10.0.0.2" : "fd00::2").bits() + dice.below(200);
    const Uint128 last = first + dice.below(12);
    config = std::string("[[subnet]]\ncidr = ") + (v4 ? "'10.0.0.0/24'" : "'fd00::/64'") +
             "\nlease-time = " + std::to_string(lease_time) + "\n[[subnet.pool]]\nrange = '" +
             to_string(Range{Address(first), Address(last)}) + "'\n";
    for (Uint128 bits = first; bits <= last; ++bits) {
      if (!dice.one_in(5)) {
        addresses.insert(Address(bits));
        continue;
      }
      const std::string mac = to_string(machine(1000 + static_cast<uint32_t>(bits - first)));
      config += "[[host]]\nname = '" + mac + "'\nmac = '" + mac + "'\naddress = '" +
                to_string(Address(bits)) + "'\n";
    }
  }

  std::string config;
  std::set<Address> addresses;
};

// None if the server has none for it.
Address acquire(TestServer& server, Family family, unsigned number) {
  if (family == Family::v6) {
    Client6 client(server, number);
    return client.send(Type6::solicit).ia().leases.empty() ? Address() : client.acquire();
  }
  Client4 client(server, number);
  return try_ask(server, client.discover()) ? client.acquire() : Address();
}

void release(TestServer& server, unsigned number, Address address) {
  if (address.is_v4()) {
    Client4 client(server, number);
    client.address = address;
    client.release();
  } else {
    ask(server, Client6(server, number).message(Type6::release, {ia_na(1, address)}));
  }
}

void check_pool(Dice& dice, Family family) {
  const RandomPool pool(dice, family);
  TestServer server(pool.config, {.seed = dice.below(1000)});
  PoolModel model(pool.addresses);
  for (unsigned step = 0; step < 150; ++step) {
    server.advance(step_time);
    model.expire(server.now());
    if (dice.one_in(60)) server.restart();
    const unsigned number = 1 + dice.below(2 * pool.addresses.size() + 2);
    if (dice.one_in(4)) {
      if (const Address held = model.release(number)) release(server, number, held);
    } else if (const Address address = acquire(server, family, number)) {
      ASSERT_TRUE(model.choices_for(number).contains(address)) << address << " at step " << step;
      model.grant(number, address, server.now() + lease_time);
    } else {
      ASSERT_TRUE(model.choices_for(number).empty()) << "refused at step " << step;
    }
    ASSERT_EQ(server.leased(), model.leased()) << "at step " << step;
  }
}

TEST(Allocator, Ipv4PoolFillsExactlyAndIsReusedInOrder) {
  for_each_seed(10, [](Dice& dice) { check_pool(dice, Family::v4); });
}

TEST(Allocator, Ipv6PoolFillsExactlyAndIsReusedInOrder) {
  for_each_seed(10, [](Dice& dice) { check_pool(dice, Family::v6); });
}

TEST(Allocator, CursorVisitsEachAddressOrPrefixOnceInARound) {
  for_each_seed(200, [](Dice& dice) {
    const unsigned size = 1 + dice.below(600);
    const Uint128 first = ip(dice.one_in(3) ? "10.0.0.0" : "fd00::").bits();
    Pool pool;
    if (!Address(first).is_v4() && dice.one_in(2)) pool.delegated_length = 48 + dice.below(80);
    pool.range = {Address(first), Address(first + (Uint128{size} << pool.step_bits()) - 1)};
    pool.set_share(PairShare::all);
    PoolCursor cursor(pool, dice.below(UINT32_MAX));
    cursor.start_round();
    for (unsigned left = dice.below(size); left != 0 && cursor.peek(); --left) cursor.advance();

    std::set<Prefix> seen;
    for (cursor.start_round(); const auto next = cursor.peek(); cursor.advance())
      ASSERT_TRUE(pool.holds(next->address, next->length) && seen.insert(*next).second)
          << to_string(*next);
    EXPECT_EQ(seen.size(), size);
  });
}

TEST(LeaseTable, FindsWhatAMapFindsWhileItGrows) {
  for_each_seed(4, [](Dice& dice) {
    constexpr unsigned addresses = 4000, clients = 500;
    std::vector<std::unique_ptr<Chunk>> chunks;
    LeaseTable table(dice.below(UINT32_MAX));
    std::map<Address, Mac> model;
    std::map<uint64_t, std::set<Address>> model_by_client;
    for (unsigned step = 0; step < 20'000; ++step) {
      if (step % 7000 == 0) table.add_chunk(*chunks.emplace_back(std::make_unique<Chunk>()));
      if (dice.one_in(6)) table.spread();
      const Address address = Address::v4(1 + dice.below(addresses));
      const Mac mac = machine(dice.below(clients));
      Slot* slot = table.find(address);
      ASSERT_EQ(slot != nullptr, model.contains(address)) << address << " at step " << step;
      if (slot != nullptr) model_by_client[model[address].bits()].erase(address);
      if (slot != nullptr && dice.one_in(2)) {
        table.erase(*slot);
        model.erase(address);
      } else {
        table.set_holder(slot != nullptr ? *slot : table.insert({address}), mac, 0, 0);
        model[address] = mac;
        model_by_client[mac.bits()].insert(address);
      }
      std::set<Address> found;
      table.for_each_of_client(mac.bits(), [&](const Slot& each) { found.insert(each.address); });
      ASSERT_EQ(found, model_by_client[mac.bits()]) << "at step " << step;
      ASSERT_EQ(table.room(), chunks.size() * Chunk::slot_count - 1 - model.size());
    }
  });
}

}  // namespace
}  // namespace leasehold::test

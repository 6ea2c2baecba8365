#include <set>

#include "control/api/monitoring/pool_map.h"
#include "control/server/leases/import.h"
#include "tests/dataplane/fixture4.h"
#include "tests/dataplane/properties/seeds.h"
#include "tests/support/client6.h"

namespace leasehold::test {
namespace {

using server::ChangeRejected;
using testing::HasSubstr;
using testing::ThrowsMessage;

std::string pair_of(const std::string& even, const std::string& odd) {
  return "[pair]\neven = '" + even + "'\nodd = '" + odd + "'\n";
}

const std::string paired = pair_of("10.0.0.1", "10.0.0.2");
const std::string boot = "[boot.installer]\nbios = 'pxelinux.0'\n";

std::string delegating(const std::string& from, unsigned length) {
  return "[[subnet.pool]]\nprefix = '" + from + "'\ndelegated-length = " + std::to_string(length) +
         "\n";
}

ServerOptions server_at(const std::string& last) {
  ServerOptions options;
  options.network.interfaces[0].addresses = {prefix("10.0.0." + last + "/24"),
                                             prefix("fd00::" + last + "/64"),
                                             prefix("fe80::" + last + "/64")};
  options.duid = duid_uuid(static_cast<uint8_t>(std::stoi(last)));
  return options;
}

auto is_refused_for(const std::string& words) {
  return ThrowsMessage<ChangeRejected>(HasSubstr(words));
}

void apply_confirmed(TestServer& server, const std::string& text) {
  server.get().apply({.text = text + "[[port]]\ninterface = 'eth0'\n",
                      .file_name = "test.toml",
                      .terms = {.is_confirmed = true}});
  server.settle();
}

// Until it has no more.
Addresses fill(TestServer& server, uint32_t first_machine = 100) {
  Addresses given;
  for (uint32_t number = first_machine;; ++number) {
    Client4 client(server, number);
    if (!try_ask(server, client.discover())) return given;
    given.push_back(client.acquire());
  }
}

class PairOfServers : public testing::Test {
 protected:
  void apply_to_both(const std::string& text) {
    even.apply(paired + text);
    odd.apply(paired + text);
  }

  TestServer even{paired + direct("", 104), server_at("1")};
  TestServer odd{paired + direct("", 104), server_at("2")};
};

TEST_F(PairOfServers, EachGivesOutItsShareAndCountsNoMore) {
  apply_to_both(direct("", 104) + host(1, "address = '10.0.0.10'"));
  EXPECT_THAT(fill(even), ElementsAre(at(100), at(102), at(104)));
  EXPECT_THAT(fill(odd), ElementsAre(at(101), at(103)));
  const auto published = odd.get().published();
  const auto uses = api::pool_uses(*published);
  EXPECT_EQ(uses.at(0).pool->size(), 2U);
  EXPECT_EQ(uses.at(0).free(), 0U);
  EXPECT_THAT(api::map_pools(odd.get(), published->snapshot, uses).at(0).active,
              ElementsAre(1, 1, 0));
}

TEST_F(PairOfServers, NeitherGivesOutTheOthersOwnAddressOrOneThatIsWishedFor) {
  apply_to_both(subnet("10.0.0.0/24") + pool("10.0.0.1-10.0.0.5"));
  Client4 wishing(even, 1);
  wishing.options = {{option4::requested_address, {10, 0, 0, 3}}};
  EXPECT_EQ(wishing.offered(), at(4));
  EXPECT_THAT(fill(odd), ElementsAre(at(3), at(5)));
}

TEST_F(PairOfServers, EachLeavesTheOthersLeasesAlone) {
  apply_to_both(direct() + subnet("fd00::/64") + pool("fd00::100-fd00::1ff") +
                delegating("fd77::/48", 56));
  Client4 client4(odd, 1);
  Client6 client6(odd, 1);
  client6.ias = {ia_na(1), ia_pd(1)};
  client4.acquire();
  client6.acquire_reply();
  EXPECT_EQ(silence(even, client4.rebinding()), Drop::unmanaged_address);
  EXPECT_FALSE(try_ask(even, client4.init_reboot(client4.address)));
  EXPECT_EQ(silence(even, client6.message(Type6::rebind)), Drop::unmanaged_address);
  EXPECT_THAT(even.events(), IsEmpty());
}

TEST_F(PairOfServers, BothServeEveryReservation) {
  TestServer other_even{paired + direct() + host(1, "address = '10.0.0.101'"), server_at("1")};
  odd.apply(paired + direct() + host(1, "address = '10.0.0.101'"));
  Client4 node(odd, 1);
  ASSERT_EQ(node.acquire(), at(101));
  EXPECT_EQ(ask(other_even, node.rebinding()).yiaddr(), at(101));
  EXPECT_EQ(api::pool_uses(*other_even.get().published()).at(0).reserved, 0U);
  EXPECT_EQ(api::pool_uses(*odd.get().published()).at(0).reserved, 1U);
}

TEST_F(PairOfServers, Ipv6HostIsToldToRequestItsAddressFromTheOtherServer) {
  apply_to_both(subnet("fd00::/64") + host(1, "address = 'fd00::10'"));
  Client6 at_odd(odd, 1);
  Client6 at_even(even, 1);
  at_odd.acquire();
  at_even.ias = at_odd.ias;
  EXPECT_EQ(at_even.send(Type6::rebind).ia().status, Status6::no_binding);
  EXPECT_EQ(at_even.send(Type6::request).lease().address, ip("fd00::10"));
}

TEST_F(PairOfServers, HostOfASwitchPortRebindsWithTheOtherServer) {
  apply_to_both(relayed() + "[[host]]\nname = 'a'\ncircuit-id = 'e1'\naddress = '10.0.1.10'\n");
  Client4 node(odd, 1);
  node.relay = ip("10.0.1.1");
  node.options = {{82, {1, 2, 'e', '1'}}};
  ASSERT_EQ(ask(even, node.discover()).yiaddr(), ip("10.0.1.10"));
  node.address = ip("10.0.1.10");
  EXPECT_EQ(ask(even, node.rebinding()).type(), Type4::ack);
  Request4 to_odd = node.rebinding();
  to_odd.headers.to.address = at(2);
  EXPECT_EQ(ask(odd, to_odd).type(), Type4::ack);
}

TEST_F(PairOfServers, ServersCannotSwapPlaces) {
  EXPECT_THAT([&] { apply_confirmed(even, pair_of("10.0.0.2", "10.0.0.1") + direct()); },
              is_refused_for("its store is the even server's"));
  even.options() = server_at("2");
  EXPECT_THAT([&] { even.restart(); }, is_refused_for("its store is the even server's"));
}

TEST_F(PairOfServers, ShareOutlastsTheAddressAndFollowsANewOne) {
  odd.follow(server_at("7").network);
  odd.apply(paired + direct("", 103));
  odd.apply(pair_of("10.0.0.1", "10.0.0.7") + direct("", 103));
  odd.restart();
  EXPECT_THAT(fill(odd), ElementsAre(at(101), at(103)));
}

TEST_F(PairOfServers, LeavingNeedsConfirmationAndThenProbes) {
  even.advance(601);
  ASSERT_THAT(even.get().probing(), IsEmpty());
  EXPECT_THAT([&] { even.apply(direct("", 104)); }, is_refused_for("stop the other server"));
  apply_confirmed(even, direct("", 104));
  EXPECT_EQ(even.get().probing().size(), 1U);
  Client4 orphan(even, 1);
  orphan.address = at(101);
  EXPECT_EQ(ask(even, orphan.rebinding()).type(), Type4::ack);
  EXPECT_THAT(fill(even), ElementsAre(at(100), at(102), at(103), at(104)));
}

TEST_F(PairOfServers, ServerThatGainsAnAddressByAReservationNeedsConfirmation) {
  const std::string without = paired + direct("", 104);
  const std::string with = without + host(1, "address = '10.0.0.101'");
  odd.apply(with);
  EXPECT_THAT([&] { even.apply(with); }, is_refused_for("may be leased there"));
  apply_confirmed(even, with);
  even.apply(without);
  EXPECT_THAT([&] { odd.apply(without); }, is_refused_for("may have it from the other server"));
}

TEST_F(PairOfServers, SoItDoesThroughTheApiWhichWarnsOfTheOtherServer) {
  apply_to_both(direct() + subnet("fd00::/64") + delegating("fd77::/48", 56));
  for (const std::string reserved :
       {R"("address": "10.0.0.101")", R"("prefix": "fd77:0:0:100::/56")"}) {
    const server::HostChange add{
        .put = {R"({"name": "a", "mac": "02:00:00:00:00:0a", )" + reserved + "}"}};
    EXPECT_THAT(odd.change_hosts(add).warnings, ElementsAre(HasSubstr("only one server")));
    EXPECT_THAT([&] { even.change_hosts(add); }, is_refused_for("may be leased there"));
    EXPECT_THAT([&] { odd.change_hosts({.remove = {"a"}}); }, is_refused_for("may have it"));
    odd.change_hosts({.remove = {"a"}, .terms = {.is_confirmed = true}});
  }
}

TEST_F(PairOfServers, AnotherDelegatedLengthNeedsConfirmation) {
  even.apply(paired + subnet("fd00::/64") + delegating("fd77::/48", 56));
  even.apply(paired + subnet("fd00::/64") + delegating("fd77::/47", 56));
  EXPECT_THAT([&] { even.apply(paired + subnet("fd00::/64") + delegating("fd77::/48", 60)); },
              is_refused_for("another delegated-length"));
}

TEST_F(PairOfServers, OneLeaseFileIsSplitBetweenThem) {
  apply_to_both(direct() + host(3, "address = '10.0.0.11'"));
  for (TestServer* server : {&even, &odd}) {
    server::ImportRequest request;
    request.records.add({.address = at(100), .ends = server->now() + 60, .mac = machine(1)});
    request.records.add({.address = at(101), .ends = server->now() + 60, .mac = machine(2)});
    request.records.add({.address = at(11), .ends = server->now() + 60, .mac = machine(3)});
    EXPECT_EQ(
        server->get().import_leases(std::move(request)).skips.at(formats::Skip::other_share).count,
        1U);
  }
  EXPECT_THAT(even.leased(), ElementsAre(at(11), at(100)));
  EXPECT_THAT(odd.leased(), ElementsAre(at(11), at(101)));
  EXPECT_THAT([&] { even.get().import_leases({.server_duid = duid_uuid(9)}); },
              is_refused_for("a DUID of its own"));
}

TEST(Pairing, MachineMustBeExactlyOneOfTheTwo) {
  EXPECT_THAT([] { TestServer(paired + direct(), server_at("3")); }, is_refused_for("has neither"));
  EXPECT_THAT([] { TestServer(pair_of("10.0.0.1", "fd00::1") + direct()); },
              is_refused_for("has both"));
}

TEST(Pairing, RunningServerDrainsTheOthersShare) {
  TestServer server(direct("", 103));
  Client4 kept(server, 1);
  Client4 moved(server, 2);
  kept.acquire();
  moved.acquire();
  Client4(server, 3).acquire();
  server.advance(100);
  const server::ApplyResult result = server.apply(paired + direct("", 103));
  EXPECT_EQ(result.impact.displaced, 1U);
  EXPECT_THAT(result.warnings,
              ElementsAre(HasSubstr("has 3 leases, and one server's share only room for 2")));
  EXPECT_EQ(kept.renew().number(option4::lease_time), 600U);
  EXPECT_EQ(silence(server, moved.renewing()), Drop::unmanaged_address);
  EXPECT_EQ(server.row(moved.address)->state, State::draining);
  Client4 successor(server, 4);  // the other server has given it the address after a release
  successor.address = moved.address;
  EXPECT_EQ(silence(server, successor.rebinding()), Drop::unmanaged_address);
  server.advance(601);
  EXPECT_EQ(silence(server, moved.rebinding()), Drop::unmanaged_address);
  EXPECT_THAT(fill(server), testing::UnorderedElementsAre(at(100), at(102)));
}

TEST(Pairing, NoHostBootsOnce) {
  const std::string text = direct() + boot + host(1, "");
  TestServer server(text);
  const server::BootChange once{.targets = {{.host = "node-1", .once = "installer"}}};
  server.get().switch_boot(once);
  EXPECT_THAT([&] { server.apply(paired + text); }, is_refused_for("is to boot a profile once"));
  server.get().switch_boot({.targets = {{.host = "node-1", .lasting = "disk"}}});
  server.apply(paired + text);
  EXPECT_THAT([&] { server.get().switch_boot(once); }, is_refused_for("a pair cannot boot"));
}

// All that the cursor finds, which must be what the snapshot takes for the pool's.
std::set<Prefix> given_out(TestServer& server, Dice& dice) {
  const auto published = server.get().published();
  const Pool& pool = published->snapshot.topology->subnets.at(0).pools.at(0);
  std::set<Prefix> found;
  PoolCursor cursor(pool, dice.below(UINT32_MAX));
  for (cursor.start_round(); const auto next = cursor.peek(); cursor.advance()) found.insert(*next);
  EXPECT_EQ(found.size(), pool.size());
  for (uint64_t step = 0; step < pool.whole_size(); ++step) {
    const Prefix leased{Address(pool.range.first.bits() + (Uint128{step} << pool.step_bits())),
                        pool.delegated_length};
    EXPECT_EQ(published->snapshot.place(leased).pool != nullptr, found.contains(leased));
  }
  return found;
}

// The text of a subnet with one pool, and that pool's size.
std::pair<std::string, size_t> random_pool(Kind kind, unsigned length, Dice& dice) {
  if (kind == Kind::prefix) {
    const unsigned bits = 1 + dice.below(6);
    const Address first(ip("fd77::").bits() + (Uint128{dice.below(3)} << (128 - length + bits)));
    const Prefix from{first, static_cast<uint8_t>(length - bits)};
    return {subnet("fd00::/64") + delegating(to_string(from), length), size_t{1} << bits};
  }
  const Uint128 first =
      ip(kind == Kind::address4 ? "10.0.0.10" : "fd00::10").bits() + dice.below(40);
  const unsigned size = 1 + dice.below(dice.one_in(4) ? 3 : 100);
  return {subnet(kind == Kind::address4 ? "10.0.0.0/24" : "fd00::/64") +
              pool(to_string(Range{Address(first), Address(first + size - 1)})),
          size};
}

TEST(Pairing, EveryAddressHasOneOwnerHoweverItsPoolIsResized) {
  for_each_seed(30, [](Dice& dice) {
    const Kind kind = dice.among(std::array{Kind::address4, Kind::address6, Kind::prefix});
    const unsigned length = 48 + dice.below(80);
    TestServer even(paired + subnet("10.0.0.0/24"), server_at("1"));
    TestServer odd(paired + subnet("10.0.0.0/24"), server_at("2"));
    std::map<Prefix, const TestServer*> owners;
    for (unsigned resizings = 0; resizings < 8; ++resizings) {
      const auto [text, size] = random_pool(kind, length, dice);
      size_t in_shares = 0;
      for (TestServer* server : {&even, &odd}) {
        server->apply(paired + text);
        const std::set<Prefix> share = given_out(*server, dice);
        EXPECT_GE(share.size(), size / 2);
        in_shares += share.size();
        for (const Prefix leased : share)
          ASSERT_EQ(owners.emplace(leased, server).first->second, server) << to_string(leased);
      }
      EXPECT_EQ(in_shares, size);
    }
  });
}

}  // namespace
}  // namespace leasehold::test

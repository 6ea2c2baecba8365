#include "tests/dataplane/fixture4.h"
#include "tests/support/client6.h"

namespace leasehold::test {
namespace {

using enum Event;
using testing::HasSubstr;
using testing::ThrowsMessage;

std::string moved() { return subnet("10.0.0.0/24") + pool("10.0.0.200-10.0.0.209"); }
std::string reserving(uint32_t number, Address address) {
  return host(number, "addresses = ['" + to_string(address) + "']");
}
std::string stored_host(uint32_t number, Address address) {
  return R"({"name": "api-)" + std::to_string(number) + R"(", "macs": [")" +
         to_string(machine(number)) + R"("], "addresses": [")" + to_string(address) + R"("]})";
}
std::string rack6(const std::string& range, int delegated_length = 56,
                  const std::string& settings = "") {
  return subnet("fd00:1::/64", settings) + pool(range) +
         "[[subnet.pool]]\nprefix = 'fd77::/55'\ndelegated-length = " +
         std::to_string(delegated_length) + "\n";
}

// The parameter is the number of workers. Leases last 600 s.
class Draining : public testing::TestWithParam<unsigned> {
 protected:
  Draining() { v6.relay = other6.relay = Relay6{.link = ip("fd00:1::1")}; }

  static Seconds time_in(const Reply4& reply) { return reply.number(option4::lease_time); }
  Snapshot snapshot() { return server.get().published()->snapshot; }

  // A lease of 100 s ago is answered without extension, also after a crash, and ends once.
  void expect_drains(Address address, const std::function<Seconds()>& renew) {
    server.advance(100);
    EXPECT_EQ(renew(), 500);
    server.restart(TestServer::Stop::crash, 100);
    server.advance(399);
    EXPECT_EQ(renew(), 1);
    server.advance(2);
    EXPECT_THAT(server.events_for(address), ElementsAre(granted, draining, expired));
    EXPECT_NE(server.row(address)->flags & change_flag::was_draining, 0);
  }
  void expect_drains(Client4& client) {
    expect_drains(client.address, [&] { return time_in(ask(server, client.rebinding())); });
  }
  void expect_drains(Client6& client) {
    expect_drains(client.ias[0].leases[0].address,
                  [&] { return client.send(Type6::renew).lease().valid; });
  }

  TestServer server{direct() + relayed() + rack6("fd00:1::100-fd00:1::1ff"),
                    {.workers = GetParam()}};
  Client4 a{server, 1};
  Client4 b{server, 2};
  Client6 v6{server, 3};
  Client6 other6{server, 4};
};

INSTANTIATE_TEST_SUITE_P(Workers, Draining, testing::Values(1U, 3U));

TEST_P(Draining, ShrunkPoolDrainsOnlyWhatLiesOutside) {
  a.acquire();
  b.acquire();
  server.apply(direct("", 100));
  EXPECT_EQ(server.row(a.address)->state, State::active);
  expect_drains(b);
}

TEST_P(Draining, AddressOfAMovedPoolEndsAndThenServesAsAStaticOne) {
  a.acquire();
  server.apply(moved());
  expect_drains(a);
  server.apply(moved() + reserving(2, a.address));
  EXPECT_EQ(b.acquire(), a.address);
}

TEST_P(Draining, LeaseOfARemovedPoolCanBeReleased) {
  a.acquire();
  server.apply(subnet("10.0.0.0/24"));
  a.release();
  EXPECT_THAT(server.events_for(a.address), ElementsAre(granted, draining, released));
}

TEST_P(Draining, RemovedSubnetIsServedUntilItsLastLeaseEnds) {
  a.relay = b.relay = ip("10.0.1.1");
  a.acquire();
  server.apply(direct());
  EXPECT_EQ(silence(server, b.discover()), Drop::no_pool);
  expect_drains(a);
  EXPECT_EQ(silence(server, b.discover()), Drop::unknown_link);
}

TEST_P(Draining, RemovedDirectSubnetStillHearsBroadcasts) {
  a.acquire();
  server.apply(relayed());
  expect_drains(a);
}

TEST_P(Draining, NarrowedSubnetDrainsItsLostHalf) {
  server.apply(subnet("10.0.2.0/23") + pool("10.0.3.100-10.0.3.199"));
  a.relay = ip("10.0.2.1");
  a.acquire();
  server.apply(subnet("10.0.2.0/24") + pool("10.0.2.100-10.0.2.199"));
  expect_drains(a);
}

TEST_P(Draining, WidenedSubnetKeepsItsLeases) {
  a.relay = ip("10.0.1.1");
  a.acquire();
  server.apply(subnet("10.0.0.0/23") + pool("10.0.1.100-10.0.1.199"));
  server.advance(100);
  EXPECT_EQ(time_in(a.renew()), 600);
  EXPECT_EQ(b.acquire(), ip("10.0.1.101"));
}

TEST_P(Draining, RemovedLinkKeepsTheSubnetOfItsRelay) {
  server.apply(subnet("10.0.2.0/24", "link = 'rack'") + relayed("link = 'rack'"));
  a.relay = ip("10.0.2.1");
  a.acquire();
  server.apply(direct());
  expect_drains(a);
}

TEST_P(Draining, RemovedSubnetStaysOnALinkThatLostItsName) {
  server.apply(subnet("10.0.2.0/24", "link = 'rack'") + relayed("link = 'rack'"));
  a.relay = ip("10.0.2.1");
  a.acquire();
  server.apply(subnet("10.0.2.0/24"));
  expect_drains(a);
}

TEST_P(Draining, MergedLinksKeepTheLeasesOfBoth) {
  b.relay = ip("10.0.1.1");
  a.acquire();
  b.acquire();
  server.apply(direct("link = 'one'", 100) + relayed("link = 'one'"));
  server.advance(100);
  EXPECT_EQ(time_in(a.renew()), 600);
  EXPECT_EQ(time_in(b.renew()), 600);
  EXPECT_EQ(Client4(server, 5).acquire(), ip("10.0.1.101"));
}

TEST_P(Draining, RenewalsInTheMiddleOfAMergeAreAllAcknowledged) {
  b.relay = ip("10.0.1.1");
  b.acquire();
  unsigned sent = 0;
  server.while_changing([&] {
    server.lag(sent % 4);
    server.inject(b.renewing().frame(), sent++ % GetParam());
  });
  server.apply(direct("link = 'one'") + relayed("link = 'one'"));
  const std::vector<Buffer> replies = server.take_replies();
  EXPECT_GT(sent, 3);
  EXPECT_EQ(replies.size(), sent);
  for (const Buffer& reply : replies) EXPECT_EQ(Reply4(reply).type(), Type4::ack);
}

TEST_P(Draining, MergeJudgesAHostOnlyOnceItKnowsWhoHasItsAddress) {
  b.relay = ip("10.0.1.1");
  a.acquire();
  b.acquire();
  server.apply(direct("link = 'one'") + relayed("link = 'one'") + reserving(1, b.address));
  EXPECT_THAT(server.events_for(a.address), ElementsAre(granted));
}

TEST_P(Draining, SplitLinkRefusesNoRenewalAndMovesAClientThatStartsOver) {
  const std::string near = "10.0.2.0/24";
  server.apply(subnet(near, "link = 'rack'") + relayed("link = 'rack'"));
  a.relay = ip("10.0.2.1");
  const Address old = a.acquire();
  server.apply(subnet(near) + pool("10.0.2.100") + relayed());
  server.restart(TestServer::Stop::crash, 100);
  EXPECT_EQ(silence(server, a.rebinding()), Drop::link_was_split);
  EXPECT_EQ(time_in(a.renew()), 600);
  EXPECT_EQ(ask(server, a.init_reboot(old)).type(), Type4::nak);
  EXPECT_EQ(a.acquire(), ip("10.0.2.100"));
  server.advance(601);
  EXPECT_THAT(server.events_for(old), ElementsAre(granted, renewed, expired));
  EXPECT_THAT(snapshot().topology->stranded, IsEmpty());
}

TEST_P(Draining, RelaysSubnetThatComesBackAsAnotherLinkRefusesNoRenewal) {
  server.apply(subnet("10.0.2.0/24", "link = 'rack'") + relayed("link = 'rack'"));
  a.relay = ip("10.0.2.1");
  a.acquire();
  server.apply(relayed("link = 'rack'"));
  server.advance(1);
  server.apply(subnet("10.0.2.0/24") + relayed("link = 'rack'"));
  EXPECT_EQ(silence(server, a.rebinding()), Drop::link_was_split);
}

TEST_P(Draining, NoLeaseStartsWhileItsSubnetIsSplitFromAPortOfTheOtherFamily) {
  server.apply(direct("link = 'rack'") + rack6("fd00:1::100", 56, "link = 'rack'"));
  v6.relay.reset();
  const Buffer request = v6.message(Type6::request).frame();
  const uint32_t version = snapshot().version;
  server.while_changing([&] {
    if (server::config_store::active_config(server.store()).version > version)
      server.inject(request);
  });
  server.apply(direct() + rack6("fd00:1::100"));
  EXPECT_THAT(server.leased(), IsEmpty());
}

TEST_P(Draining, SplitLinkWithdrawsAnIpv6LeaseOnlyUnderMove) {
  const std::string whole =
      subnet("fd00:2::/64", "link = 'rack'") + rack6("fd00:1::100", 56, "link = 'rack'");
  const std::string split = subnet("fd00:2::/64") + rack6("fd00:1::100");
  server.apply(whole);
  v6.relay = Relay6{.link = ip("fd00:2::1")};
  v6.acquire();
  server.apply(split);
  EXPECT_EQ(silence(server, v6.message(Type6::renew)), Drop::link_was_split);
  server.apply(whole);
  EXPECT_EQ(v6.send(Type6::renew).lease().valid, 600);
  server.apply(split, config::Removal::move);
  EXPECT_EQ(v6.send(Type6::renew).lease().valid, 0);
}

TEST_P(Draining, RemovedHostsAddressDrains) {
  server.apply(direct() + reserving(1, at(10)));
  a.acquire();
  server.apply(direct());
  expect_drains(a);
}

TEST_P(Draining, HostTakesAPoolAddressWhileItsOwnDrains) {
  a.acquire();
  server.apply(direct() + reserving(2, a.address));
  const Address meanwhile = b.acquire();
  EXPECT_NE(meanwhile, a.address);
  for (int renewal = 0; renewal < 11; ++renewal) {
    server.advance(50);
    EXPECT_EQ(time_in(b.renew()), 60);
  }
  EXPECT_EQ(time_in(a.renew()), 50);
  server.advance(51);
  EXPECT_EQ(time_in(b.renew()), 9);
  EXPECT_EQ(b.acquire(), a.address);
  EXPECT_EQ(server.events_for(meanwhile).back(), replaced);
}

TEST_P(Draining, ChangeOfHostsCountsALeaseOnAnAddressThatItDoesNotName) {
  a.acquire();
  const std::string host = R"({"name": "n", "mac": "52:54:00:00:00:01", "address": "10.0.0.10"})";
  const server::Impact impact = server.change_hosts({.put = {host}}).impact;
  ASSERT_EQ(impact.displaced, 1U);
  EXPECT_EQ(impact.named.at(0).leased.address, a.address);
  EXPECT_EQ(impact.last_end, server.now() + 600);
  EXPECT_EQ(server.change_hosts({.remove = {"n"}}).impact.restored, 1U);
}

TEST_P(Draining, Ipv6AddressOfAMovedPoolDrains) {
  v6.acquire();
  server.apply(rack6("fd00:1::200"));
  expect_drains(v6);
}

TEST_P(Draining, PrefixOutlivesTheSubnetThatDelegatedIt) {
  v6.ias = {ia_pd(1)};
  v6.acquire();
  server.apply(direct());
  expect_drains(v6);
}

TEST_P(Draining, NewDelegatedLengthGivesNoPartOfADrainingPrefix) {
  v6.ias = other6.ias = {ia_pd(1)};
  v6.acquire();
  server.apply(rack6("fd00:1::100", 57));
  EXPECT_EQ(other6.acquire(), ip("fd77:0:0:100::"));
  expect_drains(v6);
  v6.ias = {ia_pd(1, prefix("fd77::/57"))};
  EXPECT_EQ(v6.acquire(), ip("fd77::"));
}

TEST_P(Draining, MoveRefusesTheNextRenewalAndHoldsTheAddressToItsEnd) {
  a.acquire();
  server.apply(direct() + reserving(2, a.address), config::Removal::move);
  server.restart();
  EXPECT_EQ(a.renew().type(), Type4::nak);
  EXPECT_NE(b.acquire(), a.address);
}

TEST_P(Draining, RefuseNamesTheAddressAndChangesNothing) {
  a.acquire();
  const uint32_t version = snapshot().version;
  EXPECT_THAT([&] { server.apply(moved(), config::Removal::refuse); },
              ThrowsMessage<server::ChangeRejected>(HasSubstr("10.0.0.100")));
  EXPECT_EQ(snapshot().version, version);
  EXPECT_EQ(b.acquire(), at(101));
}

TEST_P(Draining, RevokeEndsTheLeaseNow) {
  a.acquire();
  server.apply(moved(), config::Removal::revoke);
  EXPECT_THAT(server.events_for(a.address), ElementsAre(granted, revoked));
  EXPECT_EQ(a.renew().type(), Type4::nak);
}

TEST_P(Draining, RangeThatComesBackRestoresItsLeases) {
  a.acquire();
  server.apply(relayed(), config::Removal::move);
  EXPECT_EQ(server.apply(direct()).impact.restored, 1);
  server.advance(100);
  EXPECT_EQ(time_in(a.renew()), 600);
  EXPECT_THAT(server.events_for(a.address), ElementsAre(granted, draining, restored, renewed));
}

TEST_P(Draining, ClientThatStartsOverReplacesItsDrainingLease) {
  const Address old = a.acquire();
  server.apply(moved());
  EXPECT_EQ(a.acquire(), at(200));
  EXPECT_THAT(server.events_for(old), ElementsAre(granted, draining, replaced));
}

TEST_P(Draining, OrderOfReuseSurvivesAnEditAndANewOwner) {
  std::deque<Client4> clients;
  for (uint32_t number = 10; number < 14; ++number) clients.emplace_back(server, number).acquire();
  for (const size_t index : {2U, 3U, 0U, 1U}) clients[index].release();
  server.apply(subnet("10.0.1.0/24", "link = 'one'") + direct("link = 'one'", 103));
  server.apply(direct("", 102));
  Addresses reused;
  for (uint32_t number = 20; number < 23; ++number)
    reused.push_back(Client4(server, number).acquire());
  EXPECT_THAT(reused, ElementsAre(at(102), at(100), at(101)));
}

TEST_P(Draining, CrashBetweenStoringAndSweepingRepeatsTheSweep) {
  a.acquire();
  const uint32_t version = snapshot().version;
  server.while_changing([&] {
    if (server::config_store::active_config(server.store()).version > version)
      throw TestServer::Crash();
  });
  EXPECT_THROW(server.apply(moved(), config::Removal::revoke), TestServer::Crash);
  ASSERT_THAT(server.events_for(a.address), ElementsAre(granted));
  server.restart(TestServer::Stop::crash);
  EXPECT_THAT(server.events_for(a.address), ElementsAre(granted, revoked));
}

TEST_P(Draining, PreviewTellsWhatApplyDoesAndChangesNothing) {
  a.acquire();
  const server::Impact foreseen =
      server.get().preview({moved() + "[[port]]\ninterface = 'eth0'", "test.toml"}).impact;
  EXPECT_THAT(server.events_for(a.address), ElementsAre(granted));
  EXPECT_EQ(foreseen.last_end, server.row(a.address)->ends);
  EXPECT_EQ(foreseen.named.at(0).leased.address, a.address);
  EXPECT_EQ(foreseen.displaced, server.apply(moved()).impact.displaced);
}

using StoredHosts = Draining;
INSTANTIATE_TEST_SUITE_P(Workers, StoredHosts, testing::Values(2U));

TEST_P(StoredHosts, SurviveApplyRollbackAndRestart) {
  const uint32_t first = snapshot().version;
  server.change_hosts({.put = {stored_host(1, at(10))}});
  server.apply(moved());
  server.apply(server::config_store::text(server.store(), first).value());
  server.restart(TestServer::Stop::crash);
  EXPECT_EQ(a.acquire(), at(10));
  server.change_hosts({.remove = {"api-1"}});
  expect_drains(a);
}

TEST_P(StoredHosts, BulkChangeIsAllOrNothing) {
  server.change_hosts({.put = {stored_host(1, at(10))}});
  for (const std::string& bad : {stored_host(3, at(11)), stored_host(3, at(1)), std::string("{")}) {
    EXPECT_THROW(server.change_hosts({{stored_host(2, at(11)), bad}, {"api-1"}}),
                 server::ChangeRejected);
  }
  server.restart();
  EXPECT_EQ(a.acquire(), at(10));
  EXPECT_EQ(b.acquire(), at(100));
}

}  // namespace
}  // namespace leasehold::test

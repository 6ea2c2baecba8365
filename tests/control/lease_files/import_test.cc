#include "control/server/leases/import.h"
#include "control/api/routes.h"
#include "control/server/versions/server_duid.h"
#include "tests/dataplane/fixture4.h"
#include "tests/support/client6.h"
#include "tests/support/test_process.h"

namespace leasehold::test {
namespace {

using enum Event;
using testing::HasSubstr;
using testing::Not;
using Records = std::vector<formats::LeaseRecord>;

const std::string ipv6 = subnet("fd00::/64") + pool("fd00::100-fd00::1ff");
const std::string prefixes = "[[subnet.pool]]\nprefix = 'fd00:1::/48'\ndelegated-length = 56\n";

class Importing : public Fixture4 {
 protected:
  server::ImportResult import(const Records& records, server::ImportRequest request = {}) {
    for (const formats::LeaseRecord& record : records) request.records.add(record);
    return server.get().import_leases(std::move(request));
  }
  formats::LeaseRecord lease(Machine4& holder, Address address, Seconds left = 300) {
    holder.address = address;
    return {.address = address, .ends = after(server.now(), left), .mac = holder.mac};
  }
  // As dhcpd and dnsmasq keep it: with no MAC.
  formats::LeaseRecord lease(Client6& holder, Prefix leased, Seconds left = 300) {
    holder.ias = {leased.length == 0 ? ia_na(7, leased.address) : ia_pd(7, leased)};
    return {leased.address, leased.length, State::active, server.now() + left, {}, holder.duid, 7};
  }

  Client6 stranger6{server, 3, duid_uuid(3)};
};

TEST_F(Importing, LeaseIsRenewedByItsHolderAndGivenToNoOther) {
  server.apply(direct("", 100));
  EXPECT_EQ(import({lease(a, at(100))}).active, 1U);
  EXPECT_EQ(silence(b.discover()), Drop::pool_full);
  a.options = {{option4::client_id, {1, 2}}};  // which the old server did not keep
  EXPECT_EQ(a.renew().type(), Type4::ack);
  EXPECT_THAT(server.events_for(at(100)), ElementsAre(granted, renewed));
}

TEST_F(Importing, LeaseOutsideThePoolsDrainsAndEndsAloud) {
  EXPECT_EQ(import({lease(a, at(50)), lease(b, ip("192.168.0.1"))}).draining, 2U);
  EXPECT_EQ(a.renew().number(option4::lease_time), 300U);
  server.advance(301);
  for (const Address address : {a.address, b.address})
    EXPECT_THAT(server.events_for(address), ElementsAre(granted, draining, expired));
}

TEST_F(Importing, SeveralLeasesOfOneMacDrawAWarningAndEachStageIsOfferedItsOwn) {
  Records records{lease(a, at(100)), lease(a, at(101))};
  records[0].identifier = {1, 1};
  records[1].identifier = {1, 2};
  EXPECT_THAT(import(records).warnings, ElementsAre(HasSubstr("identify-by")));
  for (const formats::LeaseRecord& record : records) {
    a.options = {{option4::client_id, record.identifier}};
    EXPECT_EQ(a.offered(), record.address);
  }
}

TEST_F(Importing, PrefixesThatOverlapAreSkippedInOneFileOrAcrossTwo) {
  const formats::LeaseRecord wide = lease(stranger6, prefix("fd99::/48"));
  const formats::LeaseRecord inner = lease(stranger6, prefix("fd99:0:0:100::/56"));
  EXPECT_EQ(import({wide, inner}).draining, 1U);
  EXPECT_EQ(import({inner}).draining, 0U);
  EXPECT_EQ(import({lease(stranger6, prefix("fd98::/15"))}).draining, 0U);
  EXPECT_THAT(server.leased(), ElementsAre(wide.address));
}

TEST_F(Importing, PoolsMayFollowTheLeases) {
  server.apply(subnet("10.0.0.0/24"));
  const formats::LeaseRecord record = lease(a, at(100));
  EXPECT_EQ(silence(a.renewing()), Drop::unmanaged_address);
  import({record});
  server.apply(direct());
  EXPECT_EQ(a.renew().number(option4::lease_time), 600U);
}

TEST_F(Importing, InfiniteAndAbandonedKeepTheirMeaningAndEndedIsSkipped) {
  formats::LeaseRecord past = lease(b, at(102));
  past.ends = server.now() - 1;
  const server::ImportResult done = import({lease(a, at(100), infinite),
                                            {at(101), 0, State::declined, 5},
                                            past,
                                            {at(103), 0, State::active, infinite}});
  EXPECT_THAT(done.skips.at(formats::Skip::ended).examples, ElementsAre("10.0.0.102"));
  EXPECT_THAT(done.skips.at(formats::Skip::no_client).examples, ElementsAre("10.0.0.103"));
  server.advance(601);
  EXPECT_THAT(server.events_for(at(101)), ElementsAre(declined, forgotten));
  EXPECT_EQ(server.row(at(100)).value().ends, infinite);
}

TEST_F(Importing, SecondTimeChangesNothingUnlessAnEndIsLater) {
  const Records records{lease(a, at(100)), {at(101), 0, State::declined}, lease(b, at(50))};
  import(records);
  const Seq head = server.store().head();
  EXPECT_EQ(import(records).unchanged, 3U);
  EXPECT_EQ(server.store().head(), head);

  EXPECT_EQ(import({lease(a, at(100), 900)}).extended, 1U);
  server.advance(900);
  EXPECT_THAT(server.events_for(at(100)), ElementsAre(granted, renewed));
}

TEST_F(Importing, LeaseThatEndsMeanwhileIsStillLengthened) {
  import({lease(a, at(100), 1)});
  const formats::LeaseRecord later = lease(a, at(100), 900);
  int waits = 0;
  server.while_changing([&] {
    if (++waits == 2) server.clock().advance(5);
  });
  import({later});
  server.while_changing({});
  server.settle();
  EXPECT_THAT(server.events_for(at(100)), ElementsAre(granted, expired, granted));
  EXPECT_EQ(server.row(at(100)).value().ends, later.ends);
}

TEST_F(Importing, LiveAddressIsNeverTakenFromItsHolder) {
  const Address address = a.acquire();
  EXPECT_EQ(import({lease(b, address, 9000)}).skips.at(formats::Skip::held).count, 1U);
  EXPECT_EQ(import({{address, 0, State::declined}}).skips.at(formats::Skip::held).count, 1U);
  EXPECT_THAT(server.events_for(address), ElementsAre(granted));
  EXPECT_EQ(a.renew().type(), Type4::ack);
}

TEST_F(Importing, RequestThatArrivesMeanwhileDoesNotGetTheAddress) {
  const Reply4 offer = ask(b.discover());
  int waits = 0;
  server.while_changing([&] {
    if (++waits > 1) server.inject(b.selecting(offer).frame());
  });
  EXPECT_EQ(import({lease(a, offer.yiaddr())}).active, 1U);
  server.while_changing({});
  server.settle();
  const std::vector<Buffer> replies = server.take_replies();
  EXPECT_THAT(replies, Not(IsEmpty()));
  for (const Buffer& reply : replies) EXPECT_EQ(Reply4(reply).type(), Type4::nak);
  EXPECT_NE(b.acquire(), a.address);
}

TEST_F(Importing, ReservedAddressIsItsHostsOrDrains) {
  server.apply(direct() + host(1, "addresses = ['10.0.0.10']") +
               host(3, "addresses = ['10.0.0.11']"));
  import({lease(a, at(10)), lease(b, at(11))});
  EXPECT_EQ(text_of(server.row(at(10)).value().attribute(Attribute::host)), "node-1");
  EXPECT_THAT(server.events_for(at(10)), ElementsAre(granted));
  EXPECT_THAT(server.events_for(at(11)), ElementsAre(granted, draining));
  EXPECT_NE(acquire(3), at(11));
}

TEST_F(Importing, DryRunChangesNothing) {
  const Seq head = server.store().head();
  EXPECT_EQ(import({lease(a, at(100))}, {.server_duid = {0, 4, 1}, .dry_run = true}).active, 1U);
  EXPECT_EQ(server.store().head(), head);
  EXPECT_THAT(server::stored_server_duid(server.store()), IsEmpty());
}

TEST_F(Importing, CrashAtAnyStepLeavesAllOrNothing) {
  for (int step = 1;; ++step) {
    int waits = 0;
    server.while_changing([&] {
      if (++waits == step) throw TestServer::Crash();
    });
    try {
      import({lease(a, at(100)), lease(b, at(50))});
      break;
    } catch (const TestServer::Crash&) {
      server.while_changing({});
      server.restart(TestServer::Stop::crash);
    }
    EXPECT_THAT(server.leased().size(), testing::AnyOf(0, 2));
  }
  server.while_changing({});
  EXPECT_THAT(server.events_for(at(50)), ElementsAre(granted, draining));
  EXPECT_EQ(a.renew().type(), Type4::ack);
}

TEST_F(Importing, Ipv6LeaseWithoutMacRenewsUnderTheOldDuidAndLearnsItsMac) {
  server.apply(ipv6);
  const Buffer old_duid{0, 4, 1};
  import({lease(stranger6, {ip("fd00::123")}, 9000)}, {.server_duid = old_duid});
  EXPECT_EQ(server::stored_server_duid(server.store()), old_duid);
  server.options().duid = old_duid;
  EXPECT_EQ(stranger6.send(Type6::renew).lease().valid, 600U);
  EXPECT_EQ(server.row(ip("fd00::123")).value().mac, stranger6.mac);
  EXPECT_EQ(Client6(server, 3, duid_uuid(9)).acquire(), ip("fd00::123"));
}

TEST_F(Importing, Ipv6ClientThatStartsOverGetsTheAddressItNames) {
  server.apply(subnet("fd00::/64") + pool("fd00::100-fd00::1ff", "probe = true"));
  import({lease(stranger6, {ip("fd00::123")})});
  EXPECT_EQ(stranger6.acquire(), ip("fd00::123"));
}

TEST_F(Importing, Ipv6LeaseRenewsThoughItsDuidHasAnotherPortsMac) {
  server.apply(ipv6 + host(4, "addresses = ['fd00::10']"));
  Client6 client(server, 4, duid_llt(machine(5)));
  import({lease(client, {ip("fd00::10")})});
  EXPECT_EQ(client.send(Type6::renew).lease().valid, 600U);
  EXPECT_EQ(server.row(ip("fd00::10")).value().state, State::active);
}

TEST_F(Importing, PrefixRenewsAndOneOfAnotherSizeDrains) {
  server.apply(ipv6 + prefixes);
  const Prefix half = prefix("fd00:1:0:8000::/49");
  EXPECT_EQ(import({lease(stranger6, half)}).draining, 1U);
  import({lease(stranger6, {ip("fd00:1:0:100::"), 56})});
  for (uint32_t number = 10; number < 30; ++number) {
    Client6 router(server, number);
    router.ias = {ia_pd(1)};
    EXPECT_FALSE(half.range().contains(router.acquire()));
  }
  EXPECT_EQ(stranger6.send(Type6::renew).lease().valid, 600U);
}

TEST_F(Importing, ConfiguredDuidIsNotOverruled) {
  server.apply("[server]\nduid = '00:04:09'\n" + ipv6);
  EXPECT_THROW(import({}, {.server_duid = {0, 4, 1}}), server::ChangeRejected);
}

TEST_F(Importing, MoreThanAChunkReachesEachOfTwoWorkers) {
  constexpr uint32_t count = 140'000;
  server.options().workers = 2;
  server.restart();
  server.apply(subnet("10.64.0.0/15") + pool("10.64.0.0/15") + subnet("10.66.0.0/15") +
               pool("10.66.0.0/15"));
  server::ImportRequest request;
  for (uint32_t i = 0; i < count; ++i) {
    request.records.add(
        {Address::v4(0x0a420000 - count / 2 + i), 0, State::active, infinite, machine(i)});
  }
  import({}, std::move(request));
  const server::WorkerPool& worker_pool = server.get().workers();
  EXPECT_EQ(worker_pool.count(Use::active) + worker_pool.count(Use::draining), count);
}

class LeaseRoutes : public Importing, public http::Stream {
 protected:
  http::HttpResponse call(const http::HttpRequest& request) {
    http::HttpResponse response = TestProcess(server).handle(request);
    if (response.produce) response.produce(*this);
    response.body += std::exchange(streamed_, {});
    return response;
  }
  http::HttpResponse exported(http::Fields query) {
    return call({.path = "/v1/leases/export", .query = std::move(query)});
  }

 private:
  bool write(std::string_view piece) override { return !streamed_.append(piece).empty(); }
  bool is_open() const override { return true; }

  std::string streamed_;
};

TEST_F(LeaseRoutes, BadRowRefusesTheWholeBody) {
  const http::HttpResponse response =
      call({.method = "POST",
            .path = "/v1/leases/import",
            .body = "address,mac,state,ends\n10.0.0.100,02:00:00:00:00:09,active,never\n"
                    "10.0.0.101,02:00:00:00:00:0a,active,soon\n"});
  EXPECT_EQ(response.status, 400U);
  EXPECT_THAT(response.body, HasSubstr("the body:3: the end"));
  EXPECT_THAT(server.leased(), IsEmpty());
}

TEST_F(LeaseRoutes, ExportTellsWhatItsFormatLeavesOut) {
  server.apply(direct() + ipv6 + prefixes);
  import({lease(a, at(100)), lease(stranger6, {ip("fd00:1::"), 56})});
  EXPECT_THAT(exported({{"to", "dhcpd"}}).headers["leasehold-left-out"], HasSubstr("IPv6"));
  EXPECT_THAT(exported({{"to", "dnsmasq"}}).headers["leasehold-left-out"], HasSubstr("prefixes"));
  const http::HttpResponse six = exported({{"to", "dhcpd"}, {"family", "6"}});
  EXPECT_THAT(six.headers, IsEmpty());
  EXPECT_THAT(six.body,
              testing::AllOf(HasSubstr("iaprefix fd00:1::/56"), Not(HasSubstr("lease "))));
}

TEST_F(LeaseRoutes, KeasSubnetsCountFromOneUnlessTheyAreGiven) {
  import({lease(a, ip("10.0.1.100"))});
  EXPECT_THAT(exported({{"to", "kea"}}).body, HasSubstr(",300,1800000300,2,"));
  EXPECT_THAT(exported({{"to", "kea"}, {"subnet-ids", "10.0.1.0/24=77"}}).body, HasSubstr(",77,"));
  EXPECT_EQ(exported({{"to", "kea"}, {"subnet-ids", "10.0.9.0/24=77"}}).status, 400U);
}

}  // namespace
}  // namespace leasehold::test

#include "tests/dataplane/fixture4.h"

namespace leasehold::test {
namespace {

using enum Event;

class Durability4 : public Fixture4 {
 protected:
  void expect_held_until_commit(const Request4& request, size_t copies = 1) {
    for (size_t i = 0; i < copies; ++i) server.deliver(request.frame());
    EXPECT_EQ(server.take_replies().size(), 0U);
    server.commit();
    EXPECT_EQ(server.take_replies().size(), copies);
  }
};

TEST_F(Durability4, Rule29AckWaitsForItsCommit) {
  expect_held_until_commit(a.selecting(ask(a.discover())));
  EXPECT_EQ(server.leased(), Addresses{at(100)});
}

TEST_F(Durability4, Rule29AckToARetransmissionWaitsToo) {
  expect_held_until_commit(a.selecting(ask(a.discover())), 3);
  EXPECT_EQ(server.events_for(at(100)), Events{granted});
}

TEST_F(Durability4, Rule29EveryKindOfExtensionWaits) {
  a.acquire();
  for (const Request4& request : {a.renewing(), a.rebinding(), a.init_reboot(a.address)}) {
    server.advance(10);
    expect_held_until_commit(request, 2);
    EXPECT_EQ(server.row(a.address)->ends, server.now() + 600);
  }
}

TEST_F(Durability4, Rule29RapidCommitAndBootpWait) {
  server.apply(direct("rapid-commit = true\nbootp = true") + host(2, "address = '10.0.0.10'"));
  expect_held_until_commit(a.discover().with(80, Buffer()), 2);
  expect_held_until_commit(b.message(Type4::bootp), 2);
}

TEST_F(Durability4, OfferLeavesAtOnceAndWritesNothing) {
  server.deliver(a.discover().frame());
  EXPECT_EQ(server.take_replies().size(), 1U);
  EXPECT_EQ(server.commit(), server::Committer::Outcome::idle);
}

TEST_F(Durability4, RepeatWithinASecondWritesNothing) {
  a.acquire();
  const Seq head = server.store().head();
  EXPECT_EQ(a.renew().type(), Type4::ack);
  a.acquire();
  EXPECT_EQ(server.store().head(), head);
}

TEST_F(Durability4, CrashLosesOnlyWhatWasNeverAcknowledged) {
  a.acquire();
  server.deliver(b.selecting(ask(b.discover())).frame());
  server.restart(TestServer::Stop::crash);
  EXPECT_THAT(server.take_replies(), IsEmpty());
  EXPECT_EQ(server.leased(), Addresses{a.address});
  EXPECT_NE(b.acquire(), a.address);
  EXPECT_EQ(a.renew().type(), Type4::ack);
}

TEST_F(Durability4, RenewalNeverMovesTheStoredEndEarlier) {
  a.acquire();
  const Seconds ends = server.now() + 600;
  server.apply(direct("lease-time = 60"));
  server.advance(10);
  EXPECT_EQ(a.renew().number(51), 60U);
  EXPECT_EQ(server.row(a.address)->ends, ends);
}

TEST_F(Durability4, AckThatWaitedTooLongIsDropped) {
  server.deliver(a.selecting(ask(a.discover())).frame());
  server.advance(10);
  EXPECT_THAT(server.take_replies(), IsEmpty());
  EXPECT_EQ(server.drops(Drop::store_stalled), 1U);
}

TEST_F(Durability4, FullQueuesRefuseRequestsBeforeAnythingChanges) {
  TestServer small(subnet("10.0.0.0/16", "rapid-commit = true") + pool("10.0.1.0-10.0.9.0"),
                   {.queue_bytes = 128 << 10});
  for (uint32_t n = 1; n <= 1000; ++n)
    small.deliver(Client4(small, n).discover().with(80, Buffer()).frame());
  small.settle();
  const size_t acks = small.take_replies().size();
  EXPECT_LT(acks, 1000U);
  EXPECT_EQ(small.drops(Drop::overloaded), 1000 - acks);
  EXPECT_EQ(small.leased().size(), acks);
}

TEST_F(Durability4, LeaseExpiresAfterItsLastSecondWithOneEvent) {
  a.acquire();
  server.advance(600);
  EXPECT_EQ(server.leased(), Addresses{a.address});
  server.advance(1);
  EXPECT_THAT(server.leased(), IsEmpty());
  server.advance(1000);
  server.restart();
  EXPECT_EQ(server.events_for(a.address), (Events{granted, expired}));
}

TEST_F(Durability4, RenewalPutsExpiryOff) {
  a.acquire();
  server.advance(500);
  a.renew();
  server.advance(600);
  EXPECT_EQ(server.events_for(a.address), (Events{granted, renewed}));
  server.advance(1);
  EXPECT_EQ(server.events_for(a.address), (Events{granted, renewed, expired}));
}

TEST_F(Durability4, LeaseThatEndedWhileDownExpiresOnce) {
  a.acquire();
  server.restart(TestServer::Stop::crash, 3600);
  server.restart();
  EXPECT_EQ(server.events_for(a.address), (Events{granted, expired}));
}

TEST_F(Durability4, LeaseOutsideAShrunkRangeIsHonouredAndEndsOnce) {
  a.address = ask(a.selecting(ask(a.discover().with(50, at(150))))).yiaddr();
  server.apply(direct("", 120));
  server.restart();
  server.advance(100);
  EXPECT_NE(ask(b.discover().with(50, at(150))).yiaddr(), at(150));
  EXPECT_EQ(a.renew().number(51), 500U);
  server.advance(501);
  EXPECT_EQ(server.events_for(at(150)), (Events{granted, draining, expired}));
}

TEST_F(Durability4, LastGoodConfigurationServesAfterATypo) {
  a.acquire();
  EXPECT_THROW(server.apply(subnet("10.0.0.0/24") + pool("10.0.9.1-10.0.9.9")),
               server::ChangeRejected);
  server.restart();
  server.advance(100);
  EXPECT_EQ(a.renew().number(51), 600U);
}

TEST_F(Durability4, LeasesSurviveAChangeInTheNumberOfWorkers) {
  b.relay = relay;
  a.acquire();
  b.acquire();
  server.options().workers = 3;
  server.restart();
  EXPECT_EQ(a.renew().type(), Type4::ack);
  EXPECT_EQ(b.renew().type(), Type4::ack);
  EXPECT_EQ(server.get().statistics(0).handed_over.get(), 1U);
}

}  // namespace
}  // namespace leasehold::test

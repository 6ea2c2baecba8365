#include "dataplane/engine/channel.h"
#include "dataplane/leases/chunk.h"
#include "tests/dataplane/fixture4.h"
#include "tests/support/fake_prober.h"

namespace leasehold::test {
namespace {

class Allocation : public Fixture4 {
 protected:
  // Machines 1 to 4 fill the pool, then leave it in the order .102, .100, .103, .101.
  void fill_and_leave() {
    server.apply(direct("", 103));
    std::vector<Client4> clients;
    for (uint32_t n = 1; n <= 4; ++n) clients.emplace_back(server, n).acquire();
    for (const size_t index : {2, 0, 3, 1}) clients[index].release();
  }
  Addresses acquire_several(uint32_t first, uint32_t count) {
    Addresses addresses;
    for (uint32_t n = first; n < first + count; ++n) addresses.push_back(acquire(n));
    return addresses;
  }
  // The same request from many machines. Returns the number of replies.
  size_t crowd(const Request4& request, uint32_t first, uint32_t count) {
    Buffer frame = request.frame();
    store_be16(&frame[40], 0);
    size_t replies = 0;
    for (uint32_t n = first; n < first + count;) {
      std::vector<Buffer> frames;
      for (; frames.size() < 1024 && n < first + count; ++n)
        store_be32(&frames.emplace_back(frame)[42 + bootp::chaddr + 2], n);
      server.deliver_burst(frames);
      server.settle();
      replies += server.take_replies().size();
    }
    return replies;
  }
  size_t chunks() { return server.get().workers().channel(0).chunks_wanted; }
};

TEST_F(Allocation, TwoMachinesThatWishForOneAddressGetDistinctOffers) {
  server.apply(direct("", 101));
  const Reply4 first = ask(a.discover().with(50, at(100)));
  const Reply4 second = ask(b.discover().with(50, at(100)));
  EXPECT_EQ(ask(b.selecting(second)).yiaddr(), at(101));
  EXPECT_EQ(ask(a.selecting(first)).yiaddr(), at(100));
}

TEST_F(Allocation, EveryPoolOfEverySubnetOfTheLinkIsUsed) {
  server.apply(direct("link = 'rack'", 100) + pool("10.0.0.200") +
               subnet("10.0.8.0/22", "link = 'rack'") + pool("10.0.8.5"));
  EXPECT_EQ(acquire_several(10, 2), (Addresses{at(100), at(200)}));
  EXPECT_EQ(a.acquire_ack().address(1), ip("255.255.252.0"));
  EXPECT_EQ(ask(a.rebinding()).yiaddr(), ip("10.0.8.5"));
  EXPECT_EQ(silence(b.discover()), Drop::pool_full);
}

TEST_F(Allocation, ReservationsInsideAndOutsidePoolsGoToTheirHostsAlone) {
  server.apply(direct("", 101) + host(1, "address = '10.0.0.100'") +
               host(2, "address = '10.0.0.10'"));
  EXPECT_EQ(ask(Client4(server, 3).discover().with(50, at(100))).yiaddr(), at(101));
  EXPECT_EQ(a.acquire(), at(100));
  EXPECT_EQ(b.acquire(), at(10));
  a.release();
  EXPECT_EQ(silence(Client4(server, 4).discover()), Drop::pool_full);
}

TEST_F(Allocation, ReservedAddressMovesBetweenTheMacsOfItsHost) {
  server.apply(direct() +
               "[[host]]\nname = 'bond'\naddress = '10.0.0.10'\n"
               "macs = ['52:54:00:00:00:01', '52:54:00:00:00:02']");
  EXPECT_EQ(a.acquire(), at(10));
  EXPECT_EQ(b.acquire(), at(10));
  EXPECT_EQ(server.row(at(10))->mac, b.mac);
}

TEST_F(Allocation, KnownOnlyPoolsAndLinksWithoutPoolsTurnStrangersAway) {
  server.apply(direct("known-only = true") + subnet("10.0.1.0/24") + host(1, ""));
  EXPECT_EQ(a.acquire(), at(100));
  EXPECT_EQ(silence(b.discover()), Drop::not_known);
  EXPECT_EQ(ask(b.init_reboot(at(101)).with(54, at(1))).type(), Type4::nak);
  EXPECT_EQ(silence(b.discover().via(relay)), Drop::no_pool);
}

TEST_F(Allocation, RouterAndServerAddressesAreSkipped) {
  server.apply(subnet("10.0.0.0/24", "options = { routers = '10.0.0.3' }") +
               pool("10.0.0.1-10.0.0.4"));
  EXPECT_EQ(acquire_several(10, 2), (Addresses{at(2), at(4)}));
  EXPECT_EQ(silence(a.discover().with(50, at(3))), Drop::pool_full);
}

TEST_F(Allocation, ReturningMachineGetsItsOldAddress) {
  a.acquire();
  server.advance(601);
  server.restart();
  EXPECT_EQ(b.acquire(), at(101));
  EXPECT_EQ(a.acquire(), at(100));
}

TEST_F(Allocation, ReturningMachineKeepsItsClaimThroughAnOfferThatItIgnores) {
  a.acquire();
  a.release();
  a.offered();
  a.offered();
  server.advance(31);
  EXPECT_EQ(b.acquire(), at(101));
  a.offered();
  EXPECT_EQ(ask(a.init_reboot(at(100))).type(), Type4::ack);
  EXPECT_EQ(server.row(at(100))->flags, 0);
}

TEST_F(Allocation, LeastRecentlyUsedAddressGoesFirst) {
  fill_and_leave();
  EXPECT_EQ(acquire_several(10, 4), (Addresses{at(102), at(100), at(103), at(101)}));
}

TEST_F(Allocation, OrderOfReuseSurvivesARestartAndAWiderPool) {
  fill_and_leave();
  server.restart();
  server.apply(direct("", 104));
  EXPECT_EQ(acquire_several(10, 5), (Addresses{at(104), at(102), at(100), at(103), at(101)}));
}

TEST_F(Allocation, OrderOfReuseSpansPools) {
  server.apply(direct("", 100) + pool("10.0.0.200"));
  a.acquire();
  b.acquire();
  b.release();
  server.advance(1);
  a.release();
  EXPECT_EQ(acquire_several(10, 2), (Addresses{at(200), at(100)}));
}

TEST_F(Allocation, AddressesThatEndedWhileDownAreReusedLast) {
  server.apply(direct("", 102));
  a.acquire();
  b.acquire();
  b.release();
  server.restart(TestServer::Stop::clean, 3600);
  EXPECT_EQ(acquire_several(10, 3), (Addresses{at(102), at(101), at(100)}));
}

TEST_F(Allocation, MaxLeasesBoundsASubnet) {
  server.apply(direct("max-leases = 2"));
  a.acquire();
  b.acquire();
  const Client4 third(server, 3);
  EXPECT_EQ(silence(third.discover().with(50, at(150))), Drop::pool_full);
  EXPECT_EQ(ask(third.init_reboot(at(150)).with(54, at(1))).type(), Type4::nak);
  a.release();
  EXPECT_EQ(acquire(3), at(100));
}

TEST_F(Allocation, MemoryFollowsTheLeasesAndTheTableGrowsPastSeveralChunks) {
  constexpr uint32_t machines = 2 * Chunk::slot_count + 5000;
  server.apply(subnet("10.0.0.0/8", "rapid-commit = true\nprobe = false") + pool("10.0.0.0/8"));
  const Request4 rapid = a.discover().with(80, Buffer());
  EXPECT_EQ(crowd(rapid, 1, 1000), 1000U);
  EXPECT_EQ(chunks(), 1U);
  EXPECT_EQ(crowd(rapid, 1, machines), machines);
  EXPECT_EQ(chunks(), 3U);
  server.restart();
  EXPECT_EQ(crowd(rapid, 1, machines + 1), machines + 1);
  EXPECT_EQ(server.get().count(Use::active), machines + 1);
  server.advance(601);
  EXPECT_EQ(server.get().count(Use::free), machines + 1);
}

TEST_F(Allocation, DiscoverFloodDoesNotLockOutAClientThatAsksAgain) {
  b.acquire();
  std::optional<Reply4> offer;
  for (uint32_t second = 0; second <= 12 && !offer; ++second) {
    crowd(a.discover(), 1000 * (second + 1), 500);
    if (second % 4 == 0) offer = try_ask(server, a.discover());
    server.advance(1);
  }
  ASSERT_TRUE(offer);
  crowd(a.discover(), 100'000, 500);
  EXPECT_EQ(ask(a.selecting(*offer)).type(), Type4::ack);
  EXPECT_EQ(b.renew().type(), Type4::ack);
}

TEST_F(Allocation, DeclineFloodDoesNotLockOutAClient) {
  for (uint32_t n = 100; n < 200; ++n) {
    Client4 decliner(server, n);
    decliner.acquire();
    decliner.decline();
  }
  EXPECT_EQ(silence(a.discover()), Drop::pool_full);
  server.advance(5);
  const FakeProber nobody(server);
  EXPECT_THAT(server.send(a.discover().frame()), IsEmpty());
  server.pass(std::chrono::milliseconds(600));
  EXPECT_EQ(server.take_replies().size(), 1);
  EXPECT_EQ(a.acquire(), at(100));
}

TEST_F(Allocation, OneClientQuarantinesAtMostItsLastFourAddresses) {
  for (int i = 0; i < 10; ++i) {
    a.acquire();
    a.decline();
  }
  Addresses quarantined;
  for (const Record& row : server.rows()) {
    if (row.state == State::declined) quarantined.push_back(row.address);
  }
  EXPECT_EQ(quarantined, (Addresses{at(106), at(107), at(108), at(109)}));
}

}  // namespace
}  // namespace leasehold::test

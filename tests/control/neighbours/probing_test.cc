#include "control/server/neighbours/probes.h"
#include "tests/control/neighbours/neighbour_fixture.h"

namespace leasehold::test {
namespace {

class Probing : public NeighbourFixture {};
INSTANTIATE_TEST_SUITE_P(, Probing, NeighbourFixture::everywhere());

TEST_P(Probing, AgeingForgetsTheSilentAndKeepsThoseThatAnswer) {
  for (const uint32_t n : {100U, 101U, 102U}) see(nth(n), n);
  network.alive = {{nth(100), machine(100)}, {nth(102), Mac()}};
  server.restart();
  server.advance(59);
  EXPECT_THAT(network.sent, IsEmpty());
  server.pass(5s);
  EXPECT_EQ(std::ranges::count(network.sent, nth(101)), server::Probes::tries);
  EXPECT_EQ(server.events_for(nth(100)), Events{observed});
  EXPECT_EQ(server.events_for(nth(101)), (Events{observed, forgotten}));
  EXPECT_EQ(watch().find(nth(102)).value().mac, machine(102));
  EXPECT_EQ(acquire(1), nth(101));
}

TEST_P(Probing, AgeingGivesNoVerdictWhileItCannotSend) {
  see(nth(50), 7);
  network.is_broken = true;
  server.pass(70s);
  EXPECT_TRUE(watch().find(nth(50)));
  network.is_broken = false;
  server.pass(30s);
  EXPECT_FALSE(watch().find(nth(50)));
}

TEST_P(Probing, SweepIsPacedAndAWaitingClientGoesFirst) {
  server.apply(site("probe = true"));
  for (uint32_t n = 1000; n < 3000; ++n) watch().seen(nth(n), machine(n));
  server.pass(2s);
  server.advance(60);
  server.pass(2s);
  EXPECT_LE(network.sent.size(), 2 * server::Probes::others_per_second + 50);
  solicit(1);
  EXPECT_TRUE(offer_within(520ms));
  server.pass(20s);
  EXPECT_THAT(watch().observations(), IsEmpty());
}

TEST_P(Probing, FullPoolTakesTheOldestSilentObservation) {
  fill_pool({101, 102, 100});
  network.alive = {{nth(101), machine(101)}};
  EXPECT_FALSE(solicit(1));
  EXPECT_EQ(offer_within(600ms), nth(102));
  EXPECT_EQ(network.sent.front(), nth(101));
  EXPECT_EQ(acquire(1), nth(102));
  EXPECT_EQ(server.events_for(nth(102)), (Events{observed, forgotten, granted}));
}

TEST_P(Probing, OrderOfObservationsSurvivesARestart) {
  fill_pool({101, 102, 100});
  server.restart();
  solicit(1);
  EXPECT_EQ(offer_within(600ms), nth(101));
}

TEST_P(Probing, FullPoolTakesAnOlderQuarantineBeforeAnObservation) {
  const Address quarantined = acquire_and_decline(1);
  server.pass(20s);
  for (const uint32_t n : {100U, 101U, 102U}) see(nth(n), n);
  EXPECT_FALSE(solicit(2));
  EXPECT_EQ(offer_within(600ms), quarantined);
}

TEST_P(Probing, PoolOfLiveMachinesGivesNothing) {
  fill_pool({100, 101, 102});
  for (const uint32_t n : {100U, 101U, 102U}) network.alive.emplace(nth(n), machine(n));
  EXPECT_FALSE(solicit(1));
  EXPECT_FALSE(offer_within(4s));
  EXPECT_EQ(network.sent.size(), 3);
}

TEST_P(Probing, ForgedFloodDoesNotExhaustAPool) {
  Address offered;
  for (uint32_t round = 0; round < 30 && !offered; ++round) {
    for (const uint32_t n : {100U, 101U, 102U}) see(nth(n), 1000 + round);
    offered = round == 0 ? solicit(1) : offer_within(20ms);
  }
  ASSERT_TRUE(offered);
  see(offered, 2000);
  EXPECT_EQ(acquire(1), offered);
}

TEST_P(Probing, Rule24NewAddressIsProbedBeforeTheOfferAndNotAtTheRequest) {
  acquire(1);
  EXPECT_THAT(network.sent, IsEmpty());
  server.apply(site("probe = true"));
  EXPECT_FALSE(solicit(2));
  const Address taken = network.sent.at(0);
  watch().answered(taken, machine(7));
  const Address offered = offer_within(600ms);
  EXPECT_EQ(network.sent, (Addresses{taken, offered, offered, offered}));
  EXPECT_EQ(acquire(2), offered);
  EXPECT_EQ(network.sent.size(), 4);
  EXPECT_EQ(watch().find(taken).value().source, server::Observation::Source::probe);
}

TEST_P(Probing, WaitingClientDelaysNoOther) {
  const Address held = acquire(1);
  server.apply(site("probe = true"));
  EXPECT_FALSE(solicit(2));
  EXPECT_EQ(acquire(1), held);
  EXPECT_TRUE(offer_within(520ms));
}

TEST_P(Probing, ClientIsNotLockedOutWhenNoProbeCanBeSent) {
  server.apply(site("probe = true"));
  network.is_broken = true;
  solicit(1);
  EXPECT_TRUE(offer_within(520ms));
}

TEST_P(Probing, OnlyALeaseThatNeitherAnswersNorRenewsIsReclaimed) {
  server.apply(site("reclaim-after = '20s'"));
  const Address silent = acquire(1);
  network.alive.emplace(acquire(2), machine(2));
  acquire(3);
  server.pass(19s);
  EXPECT_EQ(server.leased().size(), 3);
  acquire(3);
  server.pass(19s);
  EXPECT_EQ(server.events_for(silent), (Events{granted, revoked}));
  EXPECT_EQ(server.leased().size(), 2);
}

TEST_P(Probing, RenewalDuringTheLastProbeSavesTheLease) {
  server.apply(site("reclaim-after = '20s'"));
  const Address address = acquire(1);
  constexpr size_t last_try = size_t{5} * server::Probes::tries;
  for (int i = 0; i < 60 && network.sent.size() < last_try; ++i) server.pass(500ms);
  ASSERT_EQ(network.sent.size(), last_try);
  acquire(1);
  server.pass(10s);
  EXPECT_EQ(server.events_for(address), (Events{granted, renewed}));
}

TEST_P(Probing, RestartAndUnsentProbesStartTheCountAgain) {
  server.apply(site("reclaim-after = '20s'"));
  const Address address = acquire(1);
  server.pass(19s);
  server.restart();
  server.pass(19s);
  network.is_broken = true;
  server.pass(30s);
  EXPECT_EQ(server.leased(), Addresses{address});
  network.is_broken = false;
  server.pass(40s);
  EXPECT_THAT(server.leased(), IsEmpty());
}

TEST(ProbeSettings, PoolOfPrefixesCannotBeProbed) {
  const std::string file =
      subnet("fd00::/64") + "[[subnet.pool]]\nprefix = 'fd77::/48'\ndelegated-length = 56\n";
  TestServer server(file);
  EXPECT_THROW(server.apply(file + "probe = true\n"), server::ChangeRejected);
  EXPECT_THROW(server.apply(file + "reclaim-after = '1h'\n"), server::ChangeRejected);
}

}  // namespace
}  // namespace leasehold::test

#include "control/server/neighbours/observations.h"
#include "tests/control/neighbours/neighbour_fixture.h"

namespace leasehold::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class Observing : public NeighbourFixture {
 protected:
  std::vector<std::string> reserve(uint32_t number, Address address) {
    const std::string json = R"({"name": "n", "macs": [")" + to_string(machine(number)) +
                             R"("], "address": ")" + to_string(address) + R"("})";
    return server.change_hosts({.put = {json}}).warnings;
  }
};
INSTANTIATE_TEST_SUITE_P(, Observing, NeighbourFixture::everywhere());

TEST_P(Observing, ObservationIsStoredAndPoolsSkipItAcrossARestart) {
  const Seconds first = server.now();
  see(nth(100), 7);
  see(nth(102), 8);
  server.restart(TestServer::Stop::crash, 5);
  see(nth(100), 7);
  const server::Observation seen = watch().find(nth(100)).value();
  EXPECT_EQ(seen.mac, machine(7));
  EXPECT_EQ(seen.first_seen, first);
  EXPECT_EQ(seen.last_seen, first + 5);
  EXPECT_EQ(acquire(1), nth(101));
  EXPECT_EQ(server.events_for(nth(100)), Events{observed});
}

TEST_P(Observing, WhatIsOursForeignOrLeasedIsNotObserved) {
  see(acquire(1), 1);
  for (const char* address : {"10.0.0.1", "fd00::1", "192.0.2.1", "fe80::7"}) see(ip(address), 7);
  EXPECT_THAT(watch().observations(), IsEmpty());
}

TEST_P(Observing, MachineThatAsksGetsTheAddressThatItUses) {
  see(nth(101), 1);
  EXPECT_EQ(acquire(1), nth(101));
  EXPECT_THAT(watch().observations(), IsEmpty());
}

TEST_P(Observing, DeclineIsRecordedAndProbedForTheMac) {
  for (const uint32_t n : {100U, 101U, 102U}) network.alive.emplace(nth(n), machine(7));
  const Address address = acquire_and_decline(1);
  EXPECT_EQ(watch().find(address).value().mac, machine(7));
}

TEST_P(Observing, ConflictLastsAsLongAsTheOtherMachineAnswers) {
  const Address address = acquire(1);
  network.alive = {{address, machine(1)}, {address, machine(7)}};
  see(address, 7);
  EXPECT_EQ(server.events().back().flags, change_flag::conflict);
  server.restart();
  server.pass(70s);
  EXPECT_EQ(watch().find(address).value().conflict_with, machine(1));
  EXPECT_EQ(watch().counts().conflicts, 1);
  network.alive = {{address, machine(1)}};
  server.pass(70s);
  EXPECT_EQ(server.events_for(address), (Events{granted, observed, forgotten}));
  EXPECT_EQ(server.leased(), Addresses{address});
}

TEST_P(Observing, ForgettingIsStoredAndTheNextObservationCountsAnew) {
  see(nth(50), 7);
  watch().forget(std::array{nth(50), nth(51)});
  EXPECT_EQ(server.events_for(nth(50)), (Events{observed, forgotten}));
  see(nth(50), 7);
  ASSERT_TRUE(watch().find(nth(50)));
  watch().forget(std::array{nth(50)});
  server.restart(TestServer::Stop::crash);
  EXPECT_THAT(watch().observations(), IsEmpty());
}

TEST_P(Observing, ReservationWinsAndWarnsOnlyOfAFreshStranger) {
  see(nth(50), 7);
  network.is_broken = true;
  server.advance(61);
  see(nth(51), 1);
  see(nth(52), 7);
  EXPECT_THAT(reserve(1, nth(50)), IsEmpty());
  EXPECT_THAT(reserve(1, nth(51)), IsEmpty());
  EXPECT_THAT(reserve(1, nth(52)), ElementsAre(AllOf(HasSubstr(to_string(machine(7))),
                                                     HasSubstr("2027-01-15T08:11:01Z"))));
  EXPECT_EQ(acquire(1), nth(52));
}

TEST_P(Observing, FileWarnsOfAStrangerOnlyWhenTheReservationIsNew) {
  see(nth(100), 7);
  const std::string file = site() + host(1, "address = '" + to_string(nth(100)) + "'");
  EXPECT_THAT(server.apply(file).warnings, ElementsAre(HasSubstr(to_string(machine(7)))));
  EXPECT_THAT(server.apply(file + "# again\n").warnings, IsEmpty());
  EXPECT_EQ(acquire(1), nth(100));
}

TEST_P(Observing, FloodFromOneMacIsCutShortAndWrittenAtAPace) {
  for (uint32_t n = 1000; n < 3000; ++n) watch().seen(nth(n), machine(7));
  server.settle();
  see(nth(50), 8);
  EXPECT_EQ(watch().counts().observations, server::Observations::max_per_mac + 1);
  EXPECT_EQ(server.get().count(Use::observed), server::Observations::max_per_mac + 1);
  EXPECT_EQ(server.events().size(), 1000);
  server.pass(1s);
  EXPECT_EQ(server.events().size(), server::Observations::max_per_mac + 1);
}

TEST_P(Observing, FloodFromManyMacsIsBoundedAndHidesNoRealMachine) {
  server.options().max_observations = 50;
  server.restart();
  see(nth(50), 7);
  server.advance(1);
  see(nth(50), 7);
  for (uint32_t n = 1000; n < 2000; ++n) watch().seen(nth(n), machine(n));
  server.pass(1s);
  see(nth(51), 8);
  server.restart();
  EXPECT_EQ(watch().counts().observations, 50);
  EXPECT_TRUE(watch().find(nth(50)));
  EXPECT_TRUE(watch().find(nth(51)));
}

TEST(Inform, IsObservedUnlessALeaseExplainsIt) {
  TestServer server(direct());
  Client4 client(server, 1);
  for (const Address own : {client.acquire(), at(50)}) {
    Request4 inform = client.message(Type4::inform).unicast(own);
    inform.ciaddr = own;
    ask(server, inform);
  }
  const std::vector<server::Observation> seen = server.get().neighbours().observations();
  ASSERT_EQ(seen.size(), 1);
  EXPECT_EQ(seen[0].address, at(50));
  EXPECT_EQ(seen[0].source, server::Observation::Source::inform);
}

}  // namespace
}  // namespace leasehold::test

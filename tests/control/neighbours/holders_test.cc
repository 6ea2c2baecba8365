// A lease on a host's address ends early only if its holder is silent, and has a reason to be gone.

#include "tests/control/neighbours/neighbour_fixture.h"

namespace leasehold::test {
namespace {

class Holders : public NeighbourFixture {
 protected:
  Holders() {
    server.apply(site() + slot("a", 1, 10) + slot("b", 2, 11));
    acquire(1);
    acquire(2);
  }

  static std::string slot(const std::string& name, uint32_t board, uint32_t address) {
    return "[[host]]\nname = '" + name + "'\nmac = '" + to_string(machine(board)) +
           "'\naddress = '" + to_string(nth(address)) + "'\n";
  }
  void replace_board() { server.apply(site() + slot("a", 3, 10) + slot("b", 2, 11)); }
  void trade() { server.apply(site() + slot("a", 1, 11) + slot("b", 2, 10)); }

  Address offer_to(uint32_t number) {
    const Address at_once = solicit(number);
    return at_once ? at_once : offer_within(600ms);
  }
  static bool is_stand_in(Address address) { return Range{nth(100), nth(102)}.contains(address); }
};
INSTANTIATE_TEST_SUITE_P(, Holders, NeighbourFixture::everywhere());

TEST_P(Holders, NewBoardTakesTheAddressOfASilentOne) {
  replace_board();
  EXPECT_EQ(offer_to(3), nth(10));
  EXPECT_EQ(acquire(3), nth(10));
  EXPECT_EQ(server.events_for(nth(10)), (Events{granted, draining, revoked, granted}));
}

TEST_P(Holders, OldBoardThatAnswersKeepsItAndTheStandInIsShort) {
  replace_board();
  network.alive = {{nth(10), is_relayed() ? Mac() : machine(1)}};
  EXPECT_TRUE(is_stand_in(offer_to(3)));
  EXPECT_EQ(server.row(acquire(3)).value().ends, server.now() + 60);
  EXPECT_EQ(server.row(nth(10)).value().mac, machine(1));
}

TEST_P(Holders, ProbeThatIsNotSentIsNoSilence) {
  replace_board();
  network.is_broken = true;
  EXPECT_TRUE(is_stand_in(offer_to(3)));
  EXPECT_EQ(server.events_for(nth(10)), (Events{granted, draining}));
}

TEST_P(Holders, HostsThatTradeAddressesGetThemOnceBothHaveStartedOver) {
  trade();
  EXPECT_TRUE(is_stand_in(offer_to(1))) << "the other is silent, but may only be asleep";
  EXPECT_EQ(offer_to(2), nth(10));
  EXPECT_EQ(offer_to(1), nth(11));
}

TEST_P(Holders, StartingOverProvesNothingOfAMachineThatAnswers) {
  trade();
  network.alive = {{nth(10), is_relayed() ? Mac() : machine(1)}};
  offer_to(1);
  EXPECT_TRUE(is_stand_in(offer_to(2)));
  EXPECT_EQ(server.events_for(nth(10)), (Events{granted, draining}));
}

}  // namespace
}  // namespace leasehold::test

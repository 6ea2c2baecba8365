// Pools probe for as long as machines may hold addresses that the store knows nothing of.

#include "control/server/neighbours/probes.h"
#include "dataplane/leases/probed_addresses.h"
#include "tests/control/neighbours/neighbour_fixture.h"

namespace leasehold::test {
namespace {

using Cause = server::UnknownHolders::Cause;

class NewStore : public NeighbourFixture {
 protected:
  NewStore() : NeighbourFixture(0) {}

  static std::string wide_pool(uint32_t last = 999, const std::string& settings = "") {
    return subnet(to_string(nth(0)) + (is_v4() ? "/20" : "/64"), settings) +
           pool(to_string(Range{nth(100), nth(last)}));
  }
  std::vector<Cause> causes() {
    std::vector<Cause> found;
    for (const auto& period : server.get().probing()) found.push_back(period.cause);
    return found;
  }
  size_t addresses_probed() const {
    return std::set(network.sent.begin(), network.sent.end()).size();
  }
};
INSTANTIATE_TEST_SUITE_P(, NewStore, NeighbourFixture::everywhere());

TEST_P(NewStore, AddressesThatAnswerGoToNobody) {
  network.alive = {{nth(100), machine(100)}, {nth(102), machine(102)}};
  EXPECT_FALSE(solicit(1));
  EXPECT_EQ(offer_within(600ms), nth(101));
}

TEST_P(NewStore, ProbeThatFindsItsSocketFullIsSentLater) {
  network.alive = {{nth(100), machine(100)}};
  network.is_full = true;
  solicit(1);
  EXPECT_FALSE(offer_within(1s));
  network.is_full = false;
  EXPECT_EQ(offer_within(1s), nth(101));
}

TEST_P(NewStore, ProbingOutlastsARestartAndEndsWithTheLongestLease) {
  server.restart(TestServer::Stop::crash, 599);
  EXPECT_THAT(causes(), ElementsAre(Cause::new_store));
  server.advance(1);
  server.restart();
  EXPECT_THAT(causes(), IsEmpty());
  EXPECT_TRUE(solicit(1));
  EXPECT_THAT(network.sent, IsEmpty());
}

TEST_P(NewStore, OnlyAPoolWithNewAddressesStartsItAgain) {
  server.advance(600);
  server.apply(wide_pool(101));
  EXPECT_THAT(causes(), IsEmpty());
  server.apply(wide_pool(103));
  EXPECT_THAT(causes(), ElementsAre(Cause::new_pool));
  EXPECT_FALSE(solicit(1));
}

TEST_P(NewStore, ProbeFalseTurnsItOff) {
  server.apply(wide_pool(999, "probe = false"));
  EXPECT_THAT(causes(), IsEmpty());
  EXPECT_TRUE(solicit(1));
  EXPECT_THAT(network.sent, IsEmpty());
}

TEST_P(NewStore, OnlyTheFirstClientWaits) {
  server.apply(wide_pool());
  server.pass(30s);
  EXPECT_THAT(network.sent, IsEmpty()) << "the link is not in use";
  EXPECT_FALSE(solicit(1));
  EXPECT_TRUE(offer_within(600ms));
  for (uint32_t number = 2; number < 40; ++number) {
    EXPECT_TRUE(solicit(number)) << number;
    server.pass(100ms);
  }
  EXPECT_LE(addresses_probed(), 39 + ProbedAddresses::depth);
}

TEST_P(NewStore, CrowdIsProbedForBetweenItsTries) {
  constexpr uint32_t crowd = 8000;
  server.apply(subnet(is_v4() ? "10.0.0.0/16" : to_string(nth(0)) + "/64") +
               pool(to_string(Range{nth(100), nth(9999)})));
  std::vector<Buffer> requests;
  for (uint32_t number = 1; number <= crowd; ++number) requests.push_back(solicitation(number));
  for (int attempt = 0; attempt < 2; ++attempt) server.deliver_burst(requests);
  server.pass(4s);
  server.take_replies();
  server.deliver_burst(requests);
  EXPECT_GT(server.take_replies().size(), crowd * 9 / 10);
}

TEST_P(NewStore, ProbedAddressesAreKeptFreshOnlyWhileTheLinkIsInUse) {
  server.apply(wide_pool());
  solicit(1);
  offer_within(600ms);
  acquire(1);
  server.pass(100s);
  EXPECT_TRUE(solicit(2));
  server.pass(std::chrono::seconds(ProbedAddresses::kept_for + ProbedAddresses::fresh_for));
  network.sent.clear();
  server.pass(60s);
  EXPECT_THAT(network.sent, IsEmpty());
  EXPECT_FALSE(solicit(3));
}

TEST_P(NewStore, MachineThatShowsItselfSpoilsItsProbedAddress) {
  server.apply(wide_pool());
  solicit(1);
  const Address first = offer_within(600ms);
  const std::set probed(network.sent.begin(), network.sent.end());
  for (const Address address : probed) {
    if (address != first) see(address, 7);
  }
  EXPECT_FALSE(solicit(2));
  EXPECT_FALSE(probed.contains(offer_within(600ms)));
}

}  // namespace
}  // namespace leasehold::test

#include "tests/dataplane/fixture4.h"
#include "tests/support/client6.h"

// Two servers share a link and nothing else. Each hears what the other's clients broadcast.

namespace leasehold::test {
namespace {

ServerOptions as_second_server() {
  ServerOptions options;
  options.network.interfaces[0].addresses = {prefix("10.0.0.2/24"), prefix("fd00::2/64"),
                                             prefix("fe80::2/64")};
  options.duid = duid_uuid(2);
  return options;
}

std::string ranges(const std::string& v4, const std::string& v6, const std::string& delegated) {
  return subnet("10.0.0.0/24") + pool(v4) + subnet("fd00::/64") + pool(v6) +
         "[[subnet.pool]]\nprefix = '" + delegated + "'\ndelegated-length = 56\n";
}

const std::string lower = ranges("10.0.0.100-10.0.0.149", "fd00::100-fd00::149", "fd77::/48");
const std::string upper = ranges("10.0.0.150-10.0.0.199", "fd00::150-fd00::199", "fd78::/48");
const std::string reserved = host(1, "addresses = ['10.0.0.10', 'fd00::10']");

// One machine, as each server knows it. The second has its lease, and the first must keep out.
class IndependentServers : public testing::Test {
 protected:
  IndependentServers() {
    second4.server_id = at(2);
    first6.ias = second6.ias = {ia_na(1), ia_pd(1)};
  }

  void lease_from_the_first() {
    first4.acquire();
    first6.acquire_reply();
  }

  void lease_from_the_second() {
    const Request4 selecting = second4.selecting(ask(second, second4.discover()));
    EXPECT_EQ(silence(first, selecting), Drop::other_server);
    second4.address = ask(second, selecting).yiaddr();
    second6.acquire_reply();
  }

  void expect_the_first_to_keep_out() {
    const std::vector<Record> before = first.events();
    EXPECT_EQ(silence(first, second4.rebinding().via(at(254))), Drop::unmanaged_address);
    for (const Request4& request : {second4.init_reboot(second4.address), second4.rebinding()}) {
      EXPECT_FALSE(try_ask(first, request));
      EXPECT_EQ(ask(second, request).type(), Type4::ack);
    }
    EXPECT_EQ(silence(first, second4.declining()), Drop::other_server);
    using enum Type6;
    for (const Type6 type : {request, renew, rebind, release, decline})
      EXPECT_THAT(first.send(second6.message(type).frame()), IsEmpty()) << to_string(type);
    EXPECT_EQ(ask(first, second6.message(confirm)).options.status(), Status6::success);
    EXPECT_EQ(first.events(), before);
  }

  TestServer first{lower};
  TestServer second{upper, as_second_server()};
  Client4 first4{first, 1};
  Client4 second4{second, 1};
  Client6 first6{first, 1};
  Client6 second6{second, 1};
};

TEST_F(IndependentServers, StrangerIsLeftToItsServer) {
  lease_from_the_second();
  expect_the_first_to_keep_out();
}

TEST_F(IndependentServers, ClientThatTurnedDownAnOfferIsLeftToItsServer) {
  first4.offered();
  first6.send(Type6::solicit);
  lease_from_the_second();
  expect_the_first_to_keep_out();
}

TEST_F(IndependentServers, ClientThatMovedIsLeftToItsServerBeforeAndAfterItsOldLeaseEnds) {
  lease_from_the_first();
  lease_from_the_second();
  expect_the_first_to_keep_out();
  first.advance(601);
  ASSERT_THAT(first.leased(), IsEmpty());
  expect_the_first_to_keep_out();
}

TEST_F(IndependentServers, HostThatOnlyTheOtherHasAnAddressForIsLeftToItsServer) {
  first.apply(lower + reserved);
  lease_from_the_second();
  expect_the_first_to_keep_out();
}

TEST_F(IndependentServers, AddressThatWasSeenInUseIsLeftToItsServer) {
  lease_from_the_first();
  lease_from_the_second();
  Request4 inform = second4.message(Type4::inform);
  inform.ciaddr = second4.address;
  ask(first, inform);
  first.settle();
  ASSERT_THAT(first.events_for(second4.address), ElementsAre(Event::observed));
  expect_the_first_to_keep_out();
}

TEST_F(IndependentServers, RangeThatHasDrainedIsLeftToItsNewServer) {
  first.apply(upper);
  lease_from_the_first();
  first.apply(lower);
  first.advance(601);
  second6.ias = first6.ias;
  lease_from_the_second();
  ASSERT_EQ(second4.address, first4.address);
  expect_the_first_to_keep_out();
}

TEST_F(IndependentServers, HostOfBothIsRefusedByNeitherInAnyBootStage) {
  first.apply(lower + reserved);
  second.apply(upper + reserved);
  first4.options = {{61, {1, 1}}};
  second4.options = {{61, {2, 2}}};
  lease_from_the_first();
  lease_from_the_second();
  EXPECT_EQ(silence(first, second4.rebinding()), Drop::unknown_client);
  EXPECT_EQ(ask(first, second4.init_reboot(at(10))).type(), Type4::ack);
  EXPECT_EQ(ask(first, second4.rebinding()).type(), Type4::ack);
  const Ia6 ia = ask(first, second6.message(Type6::rebind)).ia();
  EXPECT_EQ(ia.leases.at(0).address, ip("fd00::10"));
  EXPECT_GT(ia.leases.at(0).valid, 0U);
}

TEST_F(IndependentServers, RebindWithAnAddressOfEachExtendsOneAndWithdrawsNone) {
  lease_from_the_first();
  lease_from_the_second();
  Ia6 both = second6.ias[0];
  both.leases.push_back(first6.ias[0].leases.at(0));
  const Lease6 extended = ask(first, first6.message(Type6::rebind, {both})).lease();
  EXPECT_EQ(extended.address, both.leases[1].address);
  EXPECT_GT(extended.valid, 0U);
}

TEST_F(IndependentServers, LeaseThatWasTakenBackIsStillRefusedOutsideThePools) {
  lease_from_the_first();
  first.apply(upper, config::Removal::revoke);
  for (const Request4& request :
       {first4.renewing(), first4.rebinding(), first4.init_reboot(first4.address)})
    EXPECT_EQ(ask(first, request).type(), Type4::nak);
}

}  // namespace
}  // namespace leasehold::test

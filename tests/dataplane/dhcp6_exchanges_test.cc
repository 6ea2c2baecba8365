// RFC 8415 §18.3.

#include "tests/dataplane/dhcp6_fixture.h"

namespace leasehold::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using Exchanges6 = Dhcp6Test;
using Delegation = Dhcp6Test;

const std::string one_address = "fd00::1000";

TEST_F(Exchanges6, Rule72ClientsTimesAreIgnoredAndIaTypesAreApart) {
  a.ias = {{option6::ia_na, 1, {{{ip("fd00::1234"), 0}, infinite, 5}}, infinite, 1}, ia_pd(1)};
  const auto ias = a.send(request).ias();
  ASSERT_EQ(ias.size(), 2U);
  for (const Ia6& ia : ias) {
    EXPECT_EQ(ia.leases.at(0).valid, 600U);
    EXPECT_EQ(ia.t1, 300U);
  }
}

TEST_F(Exchanges6, Rule73AnswerEchoesTheRequestAndHoldsWhatIsAskedForOnce) {
  server.apply(links6("options = { dns-servers = ['fd00::53'], domain-search = ['lab'] }"));
  for (const Type6 type : {solicit, request, renew, rebind, information_request}) {
    const Dhcp6 message = (type == information_request ? a.message(type, {}) : a.message(type))
                              .with(6, join({be16(23), be16(31), be16(23), be16(1)}));
    const Dhcp6 heard = answer(message);
    EXPECT_EQ(heard.xid, message.xid);
    EXPECT_EQ(heard.options.find(1), a.duid);
    EXPECT_EQ(heard.options.find(2), server_duid());
    EXPECT_EQ(heard.options.find(23), wire(ip("fd00::53")));
    EXPECT_EQ(heard.options.count(1) + heard.options.count(23), 2U);
    EXPECT_EQ(heard.options.count(24) + heard.options.count(31), 0U);
    EXPECT_EQ(heard.headers.from.address, ip("fe80::1"));
    EXPECT_EQ(heard.headers.to.address, message.headers.from.address);
    EXPECT_EQ(heard.headers.to.mac, a.mac);
  }
}

TEST_F(Exchanges6, Rule74StatusCodesHaveTheirNumbers) {
  const auto code = [](std::optional<Status6> status) { return static_cast<int>(status.value()); };
  EXPECT_EQ(code(a.send(release).options.status()), 0);
  EXPECT_EQ(code(a.send(renew).ia().status), 3);
  EXPECT_EQ(code(answer(a.message(request, {ia_na(1, ip("fd99::1"))})).ia().status), 4);
  EXPECT_EQ(code(answer(a.message(request, {ia_pd(1)}).via(rack)).ia().status), 6);
  server.apply("[[subnet]]\ncidr = 'fd00::/64'");
  EXPECT_EQ(code(a.send(request).ia().status), 2);
}

TEST_F(Exchanges6, Rule75AdvertiseTellsWhatARequestGetsAndTakesHintsAsHints) {
  const Dhcp6 offer = answer(a.message(solicit, {ia_na(1, ip("fd00::1234"))}));
  EXPECT_EQ(offer.type, advertise);
  EXPECT_EQ(offer.lease().address, ip("fd00::1234"));
  EXPECT_EQ(offer.options.count(7), 0U);
  EXPECT_THAT(server.leased(), IsEmpty());
  uint32_t number = 2;
  for (const char* refused : {"fd00::1234", "fd00::5", "fd00:1::1000", "fd99::1"}) {
    const Client6 other(server, number++);
    const Address given = answer(other.message(solicit, {ia_na(1, ip(refused))})).lease().address;
    EXPECT_TRUE(in_own_pool(given) && given != ip(refused)) << refused;
  }
  EXPECT_EQ(a.send(request).lease().address, ip("fd00::1234"));
}

// No client lists option 7 in its Option Request, and it belongs in no other message.
TEST_F(Exchanges6, Rule75ConfiguredPreferenceGoesInEveryAdvertiseAndNoReply) {
  for (const std::string always : {"false", "true"}) {
    server.apply(links6("options = { 7 = { type = 'u8', value = 255, always = " + always + " } }"));
    EXPECT_EQ(a.send(solicit).options.find(7), Buffer{255});
    EXPECT_EQ(a.send(request).options.count(7), 0U);
  }
}

TEST_F(Exchanges6, Rule76UnfilledIaSaysSoInsideAndTheOthersAreServed) {
  server.apply(links6("", one_address));
  a.acquire();
  b.ias = {ia_na(1), ia_pd(2)};
  for (const Type6 type : {solicit, request}) {
    const Dhcp6 heard = b.send(type);
    EXPECT_EQ(server.last_refusal(), Drop::pool_full);
    EXPECT_EQ(heard.options.status(), std::nullopt);
    EXPECT_TRUE(is_empty_with(heard.ias().at(0), Status6::no_addresses));
    EXPECT_EQ(heard.ias().at(1).leases.at(0).length, 56);
  }
}

TEST_F(Exchanges6, Rule77RapidCommitTakesBothSides) {
  const Dhcp6 hasty = a.message(solicit).with(14, {});
  EXPECT_EQ(answer(hasty).type, advertise);
  EXPECT_EQ(answer(hasty).options.count(14), 0U);
  server.apply(links6("rapid-commit = true"));
  EXPECT_EQ(a.send(solicit).type, advertise);

  const Dhcp6 granted = answer(hasty);
  EXPECT_EQ(granted.type, reply);
  EXPECT_EQ(granted.options.count(14), 1U);
  EXPECT_THAT(server.leased(), ElementsAre(granted.lease().address));
}

TEST_F(Exchanges6, Rules77And78EveryReplyThatChangesALeaseWaitsForTheDisk) {
  server.apply(links6("rapid-commit = true"));
  a.ias = {ia_na(1, ip("fd00::1234"))};
  for (const Type6 type : {solicit, renew, rebind, release, request, decline}) {
    server.advance(10);
    const size_t earlier = server.events().size();
    server.deliver(a.message(type).with(14, {}).frame());
    EXPECT_THAT(server.take_replies(), IsEmpty());
    server.settle();
    EXPECT_EQ(server.take_replies().size(), 1U);
    EXPECT_EQ(server.events().size(), earlier + (type == decline ? 2 : 1));  // and `observed`
  }
}

TEST_F(Exchanges6, Rule78RequestOffLinkIsRefusedAndForATakenAddressGetsAnother) {
  EXPECT_TRUE(is_empty_with(answer(a.message(request, {ia_na(1, ip("fd00:1::1000"))})).ia(),
                            Status6::not_on_link));
  EXPECT_THAT(server.leased(), IsEmpty());
  const Address taken = a.acquire();
  EXPECT_NE(answer(b.message(request, a.ias)).lease().address, taken);
}

TEST_F(Exchanges6, Rule79RepeatedRequestGetsTheSameBindingInAFreshReply) {
  const Address address = a.acquire();
  server.apply(links6("lease-time = '1h'"));
  const Lease6 again = a.send(request).lease();
  EXPECT_EQ(again.address, address);
  EXPECT_EQ(again.valid, 3600U);
}

TEST_F(Exchanges6, Rule80ConfirmTestsTheLinkAlone) {
  const Dhcp6 message = a.message(confirm, {ia_na(1, ip("fd00::5"))});
  EXPECT_EQ(answer(message).options.status(), Status6::success);
  EXPECT_EQ(answer(message.with(ia_na(2, ip("fd77::5")))).options.status(), Status6::not_on_link);
  EXPECT_EQ(answer(message.via(rack)).options.status(), Status6::not_on_link);
  EXPECT_EQ(dropped(message.via({.link = ip("fd99::1")})), Drop::unknown_link);
  EXPECT_EQ(dropped(a.message(confirm)), Drop::nothing_to_confirm);
  EXPECT_THAT(server.events(), IsEmpty());
}

TEST_F(Exchanges6, Rule81RenewAndRebindExtendAndWithdrawWhatIsOffLink) {
  const Address address = a.acquire();
  a.ias[0].leases.push_back({{ip("fd99::1"), 0}, 600, 600});
  for (const Type6 type : {renew, rebind}) {
    server.advance(400);
    const auto leases = a.send(type).ia().leases;
    ASSERT_EQ(leases.size(), 2U);
    EXPECT_TRUE(leases[0].address == address && leases[0].valid == 600);
    EXPECT_TRUE(leases[1].address == ip("fd99::1") && leases[1].valid == 0);
    EXPECT_GE(server.row(address)->ends, server.now() + 600);
  }
}

TEST_F(Exchanges6, Rule81MachineOnAnotherLinkIsToldToDropItsAddress) {
  a.acquire();
  a.relay = rack;
  for (const Type6 type : {renew, rebind}) EXPECT_EQ(a.send(type).lease().valid, 0U);
}

TEST_F(Exchanges6, LateCopyOfARequestLeavesADrainingLeaseWithItsClient) {
  const Address address = a.acquire();
  server.apply(links6("", "fd00::2000"));
  EXPECT_EQ(a.send(request).lease().address, address);
  EXPECT_THAT(server.leased(), ElementsAre(address));

  EXPECT_EQ(a.acquire(), ip("fd00::2000"));
  EXPECT_THAT(server.events_for(address),
              ElementsAre(Event::granted, Event::draining, Event::replaced));
}

TEST_F(Exchanges6, LateCopyOfARequestChangesNothingWhenItsAddressComesBack) {
  const Dhcp6 asked = a.message(request, {ia_na(1, ip("fd00::2000"))});
  const Address granted = answer(asked).lease().address;
  server.apply(links6("", "fd00::2000"));
  for (int copy = 0; copy < 2; ++copy) EXPECT_EQ(answer(asked).lease().address, granted);
}

TEST_F(Exchanges6, LateCopyOfARequestDoesNotPassAnothersOfferForItsOwn) {
  const Dhcp6 asked = a.message(request, {ia_na(1, ip("fd00::2000"))});
  const Address granted = answer(asked).lease().address;
  server.apply(links6("", "fd00::2000"));
  b.send(solicit);
  server.advance(10);
  EXPECT_EQ(answer(asked).lease().address, granted);
}

TEST_F(Exchanges6, DrainingLeaseIsHonouredToItsEndAndNoFurther) {
  const Address address = a.acquire();
  server.apply(links6("", "fd00::2000"));
  server.advance(400);
  EXPECT_THAT(a.send(renew).lease().valid, testing::AllOf(testing::Ge(199U), testing::Le(201U)));
  server.advance(202);
  EXPECT_THAT(server.events_for(address),
              ElementsAre(Event::granted, Event::draining, Event::expired));
}

TEST_F(Exchanges6, Rule82RenewOfAnUnknownIaHasNoBinding) {
  a.acquire();
  EXPECT_TRUE(is_empty_with(answer(b.message(renew, a.ias)).ia(), Status6::no_binding));
  EXPECT_EQ(server.events().size(), 1U);
}

TEST_F(Exchanges6, Rule83RebindOfAnUnknownIaIsAnsweredOnlyWithAuthority) {
  server.advance(600);  // so that the holders are known
  const auto rebinding = [&](const char* listed) {
    return a.message(rebind, {ia_na(1, ip(listed))});
  };
  EXPECT_EQ(answer(rebinding("fd99::1")).lease().valid, 0U);
  EXPECT_TRUE(is_empty_with(answer(rebinding("fd00::1234")).ia(), Status6::no_binding));
  EXPECT_EQ(dropped(rebinding("fd00::5")), Drop::unmanaged_address);
  EXPECT_THAT(server.leased(), IsEmpty());
}

TEST_F(Exchanges6, Rule84ReleaseFreesOnlyWhatTheIaHolds) {
  const Address address = a.acquire();
  for (const Dhcp6& wrong : {b.message(release, a.ias), a.message(release, {ia_na(2, address)})}) {
    const Dhcp6 heard = answer(wrong);
    EXPECT_EQ(heard.options.status(), Status6::success);
    EXPECT_TRUE(is_empty_with(heard.ia(), Status6::no_binding));
  }
  answer(a.message(release, {ia_na(1, ip("fd00::5"))}));
  EXPECT_THAT(server.leased(), ElementsAre(address));

  EXPECT_THAT(a.send(release).ias(), IsEmpty());
  EXPECT_THAT(server.events_for(address), ElementsAre(Event::granted, Event::released));
}

TEST_F(Exchanges6, Rule85DeclinedAddressIsWithheldForTheDeclineTime) {
  const Address address = a.acquire();
  EXPECT_TRUE(is_empty_with(answer(b.message(decline, a.ias)).ia(), Status6::no_binding));
  EXPECT_EQ(a.send(decline).options.status(), Status6::success);
  server.advance(590);
  EXPECT_NE(answer(b.message(request, a.ias)).lease().address, address);
  server.advance(20);
  // Its user may still be there, so only a pool with nothing else gives it.
  server.apply(links6("", to_string(address)));
  EXPECT_EQ(answer(Client6(server, 3).message(request, a.ias)).lease().address, address);
}

TEST_F(Exchanges6, Rule86InformationRequestGetsConfigurationAndItsRefreshTime) {
  const Buffer asked = join({be16(32), be16(82)});
  const Dhcp6 resolver = a.message(information_request, {});
  EXPECT_EQ(answer(resolver).options.count(32), 0U);
  EXPECT_EQ(answer(resolver.with(6, asked)).options.find(32), be32(86400));

  server.apply(links6("options = { information-refresh-time = 900, sol-max-rt = 60 }"));
  const Dhcp6 heard = answer(resolver.with(6, asked));
  EXPECT_EQ(heard.options.find(32), be32(900));
  EXPECT_EQ(heard.options.find(82), be32(60));
  EXPECT_THAT(server.events(), IsEmpty());
  EXPECT_EQ(answer(a.message(request).with(6, asked)).options.count(32), 0U);
  EXPECT_THROW(server.apply(links6("options = { information-refresh-time = 599 }")),
               server::ChangeRejected);
  EXPECT_THROW(server.apply(links6("options = { sol-max-rt = 59 }")), server::ChangeRejected);
}

TEST_F(Exchanges6, Rule87AllIasShareTheTimersOfTheShortestLifetime) {
  server.apply(
      "[[subnet]]\ncidr = 'fd00::/64'\nlease-time = 'infinite'\n"
      "[[subnet.pool]]\nrange = 'fd00::1000'\n"
      "[[subnet.pool]]\nprefix = 'fd77::/48'\ndelegated-length = 56\nlease-time = 100");
  EXPECT_EQ(a.send(request).ia().t1, infinite);
  const auto ias = answer(a.message(request).with(ia_pd(1))).ias();
  ASSERT_EQ(ias.size(), 2U);
  for (const Ia6& ia : ias) {
    EXPECT_EQ(std::pair(ia.t1, ia.t2), std::pair(50U, 80U));
    EXPECT_LE(ia.leases.at(0).preferred, ia.leases.at(0).valid);
  }
}

TEST_F(Exchanges6, Rule88ReservedIdentifiersAreNeverAssigned) {
  for (const auto& [range, usable] :
       {std::pair("fd00::-fd00::2", "fd00::2"),
        std::pair("fd00::fdff:ffff:ffff:ff7f-fd00::fdff:ffff:ffff:ffff",
                  "fd00::fdff:ffff:ffff:ff7f")}) {
    TestServer small(links6("", range));
    EXPECT_EQ(Client6(small, 1).acquire(), ip(usable));
    EXPECT_EQ(Client6(small, 2).send(solicit).ia().status, Status6::no_addresses);
  }
}

TEST_F(Exchanges6, Rule88AddressesAreNotGivenInOrder) {
  std::vector<Address> given;
  for (uint32_t number = 1; number <= 20; ++number)
    given.push_back(Client6(server, number).acquire());
  EXPECT_FALSE(std::ranges::is_sorted(given));
}

TEST_F(Delegation, Rule88PrefixesNeverOverlapWhateverIsHinted) {
  a.ias = {ia_pd(1, prefix("fd77:0:0:80::/56"))};
  b.ias = {ia_pd(1, prefix("fd77::/55"))};
  EXPECT_THAT((std::array<Prefix, 2>{a.acquire_reply().lease(), b.acquire_reply().lease()}),
              testing::UnorderedElementsAre(prefix("fd77::/56"), prefix("fd77:0:0:100::/56")));
  const Dhcp6 third = Client6(server, 3).message(request, {ia_pd(1, prefix("fd77::/64"))});
  EXPECT_TRUE(is_empty_with(answer(third).ia(), Status6::no_prefixes));
}

TEST_F(Delegation, PrefixIsRenewedAcrossARestartAndReleased) {
  a.ias = {ia_pd(1, prefix("::/60"))};
  const Prefix delegated = a.acquire_reply().lease();
  server.restart(TestServer::Stop::crash, 100);
  EXPECT_EQ(Prefix(a.send(renew).lease()), delegated);
  a.send(release);
  EXPECT_THAT(server.events_for(delegated.address),
              ElementsAre(Event::granted, Event::renewed, Event::released));
}

// §18.2.8: only addresses are declined. The router goes on using its prefix.
TEST_F(Delegation, DeclineLeavesAPrefixThatItListsAlone) {
  a.ias = {ia_na(1), ia_pd(1)};
  a.acquire_reply();
  a.send(decline);
  EXPECT_THAT(server.leased(), ElementsAre(a.ias.at(1).leases.at(0).address));
}

}  // namespace
}  // namespace leasehold::test

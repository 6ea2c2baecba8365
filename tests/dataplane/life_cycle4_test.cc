#include <set>

#include "tests/dataplane/fixture4.h"

namespace leasehold::test {
namespace {

using enum Event;
using LifeCycle4 = Fixture4;

TEST_F(LifeCycle4, Rule22OfferIsTheBindingThenTheFormerThenTheWishThenANewAddress) {
  const Request4 wishful = a.discover().with(50, at(150));
  a.acquire();
  EXPECT_EQ(ask(wishful).yiaddr(), at(100));
  a.release();
  EXPECT_EQ(ask(wishful).yiaddr(), at(100));
  EXPECT_EQ(ask(b.discover().with(50, at(150))).yiaddr(), at(150));
  EXPECT_EQ(ask(Client4(server, 3).discover().with(50, at(50))).yiaddr(), at(101));
  EXPECT_EQ(ask(Client4(server, 4).discover().with(50, ip("10.0.1.150"))).yiaddr(), at(102));
}

TEST_F(LifeCycle4, Rule23OfferIsHeldForAWhile) {
  server.apply(direct("offer-time = 3", 100));
  a.offered();
  EXPECT_EQ(silence(b.discover()), Drop::pool_full);
  server.advance(4);
  EXPECT_EQ(b.acquire(), at(100));
}

TEST_F(LifeCycle4, Rule25LeaseTimeIsOnlyAWishAndABoundClientIsOfferedItsEnd) {
  EXPECT_EQ(ask(a.discover().with(51, be32(infinite))).number(51), 600U);
  a.acquire();
  server.advance(100);
  EXPECT_EQ(ask(a.discover()).number(51), 500U);
}

TEST_F(LifeCycle4, Rule25InfiniteLeaseNeverEnds) {
  server.apply(direct("lease-time = 'infinite'"));
  const Reply4 ack = a.acquire_ack();
  EXPECT_EQ(ack.number(51), 0xffffffff);
  EXPECT_FALSE(ack.has(58));
  server.advance(400'000'000);
  EXPECT_EQ(server.leased(), Addresses{a.address});
}

TEST_F(LifeCycle4, Rule26OneAddressFaresDifferentlyInEachRequestState) {
  server.advance(600);  // so that the holders are known
  a.address = at(150);
  EXPECT_EQ(silence(a.init_reboot(a.address)), Drop::unknown_client);
  EXPECT_EQ(a.renew().type(), Type4::nak);
  EXPECT_EQ(ask(a.init_reboot(a.address).with(54, at(1))).type(), Type4::ack);
  EXPECT_EQ(ask(a.rebinding()).type(), Type4::ack);
}

TEST_F(LifeCycle4, Rule27ChoosingAnotherServerFreesOurOffer) {
  server.apply(direct("", 100));
  a.offered();
  EXPECT_EQ(silence(a.init_reboot(at(50)).with(54, at(2))), Drop::other_server);
  EXPECT_EQ(b.acquire(), at(100));
}

TEST_F(LifeCycle4, Rule28SelectingGetsWhatWasOfferedOrANak) {
  const Reply4 offer = ask(a.discover());
  EXPECT_EQ(ask(b.selecting(offer)).type(), Type4::nak);
  const Reply4 ack = ask(a.selecting(offer));
  EXPECT_EQ(ack.yiaddr(), offer.yiaddr());
  EXPECT_EQ(ack.number(51), offer.number(51));
  for (const Address wrong : {at(100), at(50), at(1), ip("10.0.1.100")})
    EXPECT_EQ(ask(b.init_reboot(wrong).with(54, at(1))).type(), Type4::nak) << wrong;
}

TEST_F(LifeCycle4, Rule30InitRebootIsAckedOnlyForTheBinding) {
  a.acquire();
  b.acquire();
  for (const Address wrong : {ip("10.0.1.100"), ip("192.168.1.5"), b.address, at(150)})
    EXPECT_EQ(ask(a.init_reboot(wrong)).type(), Type4::nak) << wrong;
  EXPECT_EQ(ask(a.init_reboot(a.address)).type(), Type4::ack);
}

TEST_F(LifeCycle4, Rule30HostThatRemembersAnotherAddressIsSentToItsReservation) {
  server.apply(direct() + host(1, "address = '10.0.0.10'"));
  EXPECT_EQ(ask(a.init_reboot(at(150))).type(), Type4::nak);
  EXPECT_EQ(ask(a.init_reboot(at(10))).type(), Type4::ack);
}

TEST_F(LifeCycle4, Rule31InitRebootThatMayBeAnotherServersGetsSilence) {
  EXPECT_EQ(silence(b.init_reboot(a.acquire())), Drop::unknown_client);
  EXPECT_EQ(silence(a.init_reboot(at(50))), Drop::unmanaged_address);
  a.release();
  EXPECT_EQ(silence(a.init_reboot(at(50))), Drop::unmanaged_address);
}

TEST_F(LifeCycle4, Rule32RoutedRenewalFindsItsSubnetByCiaddr) {
  a.relay = relay;
  a.acquire();
  const Reply4 ack = a.renew();
  EXPECT_EQ(ack.yiaddr(), ip("10.0.1.100"));
  EXPECT_EQ(ack.to.address, a.address);
  EXPECT_EQ(ack.to.mac, relay_mac);
  EXPECT_EQ(ack.to.port, 68);
}

TEST_F(LifeCycle4, Rule33RebindingExtendsOnlyTheClientsOwnLease) {
  b.address = a.acquire();
  EXPECT_EQ(ask(b.rebinding()).type(), Type4::nak);
  EXPECT_EQ(ask(a.rebinding().via(relay)).type(), Type4::nak);
  b.address = at(50);
  EXPECT_EQ(silence(b.rebinding()), Drop::unmanaged_address);
  EXPECT_EQ(silence(b.renewing()), Drop::unmanaged_address);
  EXPECT_EQ(server.events_for(a.address), Events{granted});
}

TEST_F(LifeCycle4, Rule34TimersAreOrderedAndJittered) {
  a.acquire();
  std::set<uint32_t> renewal_times;
  for (Request4 request = a.renewing(); request.xid % 32 != 0; ++request.xid) {
    const Reply4 ack = ask(request);
    EXPECT_NEAR(ack.number(58), 300, 30);
    EXPECT_NEAR(ack.number(59), 525, 30);
    renewal_times.insert(ack.number(58));
  }
  EXPECT_GT(renewal_times.size(), 3U);
  for (const Seconds time : {3U, 4U, 33U, 0xf0000000U}) {
    server.apply(direct("lease-time = " + std::to_string(time)));
    const Reply4 offer = ask(b.discover());
    EXPECT_LT(offer.number(58), offer.number(59));
    EXPECT_LT(offer.number(59), time);
  }
}

TEST_F(LifeCycle4, Rule35HoldersDeclineQuarantinesTheAddressForAWhile) {
  b.address = a.acquire();
  EXPECT_EQ(b.decline(), Drop::not_holder);
  EXPECT_EQ(a.decline(), Drop::none);
  server.restart();
  EXPECT_NE(a.acquire(), at(100));
  EXPECT_NE(ask(b.discover().with(50, at(100))).yiaddr(), at(100));
  server.advance(601);
  EXPECT_EQ(server.events_for(at(100)), (Events{granted, declined, observed, forgotten}));
  // Its user may still be there, so its turn comes last.
  EXPECT_NE(ask(Client4(server, 3).discover().with(50, at(100))).yiaddr(), at(100));
  server.apply(direct("", 100));
  EXPECT_EQ(acquire(4), at(100));
}

TEST_F(LifeCycle4, DeclinedReservationComesBackWithinAMinute) {
  server.apply(direct("decline-time = '1d'") + host(1, "address = '10.0.0.10'"));
  a.acquire();
  a.decline();
  EXPECT_EQ(a.acquire(), at(100));
  server.advance(61);
  EXPECT_EQ(a.acquire(), at(10));
  EXPECT_EQ(server.leased(), Addresses{at(10)});
}

TEST_F(LifeCycle4, Rule36OnlyTheHoldersLatestStageReleases) {
  b.address = a.acquire();
  EXPECT_EQ(b.release(), Drop::not_holder);
  const Request4 from_firmware = a.releasing();
  a.options = {{61, text("system")}};
  a.acquire();
  EXPECT_EQ(silence(from_firmware), Drop::not_holder);
  EXPECT_EQ(a.release(), Drop::none);
  EXPECT_EQ(a.release(), Drop::not_holder);
  EXPECT_EQ(server.events_for(a.address), (Events{granted, renewed, released}));
}

TEST_F(LifeCycle4, Rule37InformGetsConfigurationOnly) {
  Request4 inform = a.message(Type4::inform).unicast(at(50));
  inform.ciaddr = at(50);
  const Reply4 ack = ask(inform);
  EXPECT_EQ(ack.type(), Type4::ack);
  EXPECT_EQ(ack.to.address, at(50));
  EXPECT_EQ(ack.yiaddr(), Address());
  EXPECT_THAT(ack.codes(), ElementsAre(53, 54, 1));
  EXPECT_EQ(ask(a.message(Type4::inform).via(relay)).to.address, relay);
  EXPECT_THAT(server.rows(), IsEmpty());
  EXPECT_EQ(server.events_for(at(50)), Events{observed});
}

TEST_F(LifeCycle4, Rule38RapidCommitNeedsBothSides) {
  const Request4 rapid = a.discover().with(80, Buffer());
  EXPECT_EQ(ask(rapid).type(), Type4::offer);
  EXPECT_FALSE(ask(rapid).has(80));
  server.apply(direct("rapid-commit = true"));
  EXPECT_EQ(ask(rapid).type(), Type4::ack);
  EXPECT_TRUE(ask(rapid).has(80));
  EXPECT_FALSE(ask(b.selecting(ask(b.discover())).with(80, Buffer())).has(80));
}

class Bootp : public Fixture4 {
 protected:
  Bootp() {
    server.apply(
        direct() +
        relayed("bootp = true\noptions = { bootfile-name = 'vmunix', routers = '10.0.1.1', "
                "root-path = '" +
                std::string(100, 'r') + "' }") +
        host(1, "addresses = ['10.0.0.10', '10.0.1.10']"));
  }

  const Request4 request = a.message(Type4::bootp).via(relay);
};

TEST_F(Bootp, Rule39ReplyHasTheOldSizeAndBindsAtOnce) {
  EXPECT_EQ(silence(a.message(Type4::bootp)), Drop::bootp_disabled);
  const Reply4 reply = ask(request);
  EXPECT_THAT(reply.codes(), ElementsAre(1, 3));
  EXPECT_EQ(reply.payload.size(), 300U);
  EXPECT_EQ(server.row(reply.yiaddr())->ends, infinite);
}

TEST_F(Bootp, Rule40HostGetsItsAddressServerAndFile) {
  const Reply4 reply = ask(request);
  EXPECT_EQ(reply.yiaddr(), ip("10.0.1.10"));
  EXPECT_EQ(reply.siaddr(), at(1));
  EXPECT_EQ(reply.field(108, 7), join({text("vmunix"), {0}}));
}

TEST_F(Bootp, Rule41StrangersGetNoPoolAddressAndCiaddrComesBeforeGiaddr) {
  EXPECT_EQ(silence(b.message(Type4::bootp).via(relay)), Drop::bootp_stranger);
  Request4 addressed = request;
  addressed.ciaddr = ip("10.0.1.10");
  EXPECT_EQ(ask(addressed).ciaddr(), addressed.ciaddr);
  EXPECT_EQ(ask(addressed).to.address, addressed.ciaddr);
}

TEST_F(Bootp, Rule42RelayInformationIsEchoedIfTheVendorAreaHoldsIt) {
  const Reply4 reply = ask(request.with(82, tlv(1, Buffer(40, 'x'))));
  EXPECT_THAT(reply.codes(), ElementsAre(1, 3, 82));
  EXPECT_EQ(reply.payload.size(), 300U);
}

class Options4 : public Fixture4 {
 protected:
  // Text options with the codes 224 and up.
  void configure_sizes(std::initializer_list<size_t> sizes) {
    std::string options = "[options]\n";
    int code = 224;
    for (const size_t size : sizes) {
      options += std::to_string(code++) + " = { type = 'text', value = '" + std::string(size, 'x') +
                 "' }\n";
    }
    server.apply(options + direct());
  }
  Reply4 offer_of(Buffer codes) { return ask(a.discover().asking_for(std::move(codes))); }
};

TEST_F(Options4, HostOutranksPoolOutranksSubnetOutranksServer) {
  server.apply(
      "[options]\ndomain-name = 'all'\nroot-path = 'all'\nnis-domain = 'all'\nwpad = 'all'\n" +
      subnet("10.0.0.0/24", "options = { root-path = 'net', nis-domain = 'net', wpad = 'net' }") +
      pool("10.0.0.100-10.0.0.199", "lease-time = 90\noptions = { nis-domain = 'p', wpad = 'p' }") +
      host(1, "lease-time = 70\noptions = { wpad = 'host' }"));
  const Reply4 offer = offer_of({15, 17, 40, 252});
  EXPECT_EQ(offer.option(15), text("all"));
  EXPECT_EQ(offer.option(17), text("net"));
  EXPECT_EQ(offer.option(40), text("p"));
  EXPECT_EQ(offer.option(252), text("host"));
  EXPECT_EQ(offer.number(51), 70U);
  EXPECT_EQ(b.acquire_ack().number(51), 90U);
}

TEST_F(Options4, Rule18RequestedOptionsComeOnceInOrderWithTheMaskFirst) {
  server.apply(
      direct("options = { routers = '10.0.0.1', dns-servers = '10.0.0.2', wpad = 'w', "
             "domain-name = 'lab', mtu = { value = 9000, always = true } }"));
  const Reply4 offer = offer_of({15, 3, 42, 1, 6, 15});
  EXPECT_THAT(offer.codes(), ElementsAre(53, 54, 51, 58, 59, 1, 15, 3, 6, 26));
  EXPECT_EQ(offer.address(1), ip("255.255.255.0"));
}

TEST_F(Options4, Rule19ReplyStaysWithinWhatTheClientAndTheWireTake) {
  configure_sizes({250, 250, 250, 250, 250, 250});
  const auto size_with = [&](uint16_t most) {
    return ask(a.discover().with(57, be16(most))).payload.size();
  };
  EXPECT_LE(ask(a.discover()).payload.size(), 548U);
  EXPECT_EQ(size_with(300), size_with(576));
  for (uint16_t most = 780; most < 830; ++most) EXPECT_LE(size_with(most), most - 28U);
  EXPECT_THAT(size_with(9000), testing::AllOf(testing::Gt(1200U), testing::Le(1472U)));
}

TEST_F(Options4, Rule20OverloadFillsFileThenSname) {
  configure_sizes({250, 125, 61});
  const Reply4 offer = ask(a.discover().with(82, tlv(1, text("swp7"))));
  EXPECT_EQ(offer.option(52), Buffer{3});
  EXPECT_THAT(offer.codes(), ElementsAre(53, 54, 51, 58, 59, 1, 224, 52, 82, 225, 226));
  EXPECT_EQ(offer.payload[108], 225);
  EXPECT_EQ(offer.payload[44], 226);
}

TEST_F(Options4, Rule21LongValuesAreSplitAndShortOnesOnlyForClientsThatJoin) {
  configure_sizes({400, 200, 200});
  EXPECT_EQ(offer_of({224}).option(224), Buffer(400, 'x'));
  EXPECT_FALSE(offer_of({225, 226}).has(226));
  EXPECT_EQ(offer_of({225, 226, 121}).option(226), Buffer(200, 'x'));
  const Reply4 crowded = offer_of({225, 224});
  EXPECT_FALSE(crowded.has(224));
  EXPECT_EQ(crowded.field(44, 192), Buffer(192));
}

TEST_F(Options4, Rule48ClasslessRoutesReplaceTheRouters) {
  server.apply(
      direct("options = { routers = '10.0.0.1', "
             "classless-static-routes = ['10.8.0.0/16 via 10.0.0.254'] }"));
  EXPECT_EQ(offer_of({3, 121}).option(121), (Buffer{16, 10, 8, 10, 0, 0, 254, 0, 10, 0, 0, 1}));
  EXPECT_FALSE(offer_of({3, 121}).has(3));
  EXPECT_TRUE(offer_of({3}).has(3));
}

TEST_F(Options4, Rule49SearchListIsCompressed) {
  server.apply(direct("options = { domain-search = ['a.lab', 'b.lab'] }"));
  EXPECT_EQ(offer_of({119}).option(119), (Buffer{1, 'a', 3, 'l', 'a', 'b', 0, 1, 'b', 0xc0, 2}));
}

TEST_F(Options4, Rule50FqdnIsAnsweredInItsEncodingAndOutranksTheHostname) {
  const Buffer name{2, 'p', 'c', 3, 'l', 'a', 'b', 0};
  a.options = {{12, text("other")}, {81, join({{0xf4, 0, 0}, name})}};
  EXPECT_EQ(a.acquire_ack().option(81), join({{0x0c, 255, 255}, name}));
  EXPECT_EQ(server.row(a.address)->attribute(Attribute::hostname), text("pc.lab"));
}

TEST_F(Options4, RenewalThatLacksTheHostnameOrOption82KeepsThemInTheRow) {
  a.options = {{12, text("pc")}, {82, tlv(1, text("swp7"))}};
  a.acquire();
  a.options = {};
  for (const bool after_restart : {false, false, true}) {
    if (after_restart) server.restart();
    server.advance(10);
    a.renew();
    EXPECT_EQ(server.row(a.address)->attribute(Attribute::hostname), text("pc"));
    EXPECT_EQ(server.row(a.address)->attribute(Attribute::circuit_id), text("swp7"));
  }
}

TEST_F(Options4, Rule51FqdnSaysThatTheServerUpdatesNothing) {
  EXPECT_EQ(ask(a.discover().with(81, Buffer{0x01, 0, 0, 'a'})).option(81).at(0), 0x0a);
  EXPECT_EQ(ask(a.discover().with(81, Buffer{0x08, 0, 0, 'a'})).option(81).at(0), 0x08);
}

}  // namespace
}  // namespace leasehold::test

// What is accepted, and how a reply finds its way back: RFC 8415 §16 and §19, and RFC 9915.

#include "tests/dataplane/dhcp6_fixture.h"

namespace leasehold::test {
namespace {

using Validation6 = Dhcp6Test;
using Relays6 = Dhcp6Test;

TEST_F(Validation6, Rule65ListensOn547AtBothGroups) {
  Dhcp6 relayed = a.message(solicit).via(rack);
  for (const char* group : {"ff02::1:2", "ff05::1:3"}) {
    relayed.headers.to.address = ip(group);
    EXPECT_EQ(answer(relayed).headers.from.address, ip("fd00::1"));
  }
  relayed.headers.to.address = ip("fd00::99");
  EXPECT_EQ(dropped(relayed), Drop::not_for_us);
  relayed.headers.to.address = ip("::");
  EXPECT_EQ(dropped(relayed), Drop::bad_ip_header);
  relayed.headers.to = {ip("fd00::1"), server_mac, 546};
  EXPECT_EQ(dropped(relayed), Drop::not_dhcp);
}

TEST_F(Validation6, Rules65And102AnySourcePortIsAnsweredAtTheFixedOne) {
  Dhcp6 direct = a.message(solicit);
  Dhcp6 relayed = direct.via(rack);
  direct.headers.from.port = relayed.headers.from.port = 40000;
  EXPECT_EQ(answer(direct).headers.to.port, 546);
  EXPECT_EQ(answer(relayed).headers.to.port, 547);
}

TEST_F(Validation6, Rule66ServersMessagesAndUnknownTypesAreDropped) {
  for (const Type6 type : {advertise, reply, reconfigure, relay_reply}) {
    EXPECT_EQ(dropped(a.message(type)), Drop::not_a_request);
    EXPECT_EQ(dropped(a.message(type).via(rack)), Drop::not_a_request);
  }
  for (const Type6 type : {Type6{0}, Type6{36}, Type6{255}})
    EXPECT_EQ(dropped(a.message(type)), Drop::unknown_message_type);
}

TEST_F(Validation6, Rule66UnknownOptionsAreSkipped) {
  const Dhcp6 offer = answer(a.message(solicit, {}).with(60000, {1, 2, 3}).with(ia_na(1)));
  EXPECT_TRUE(in_own_pool(offer.lease().address));
  EXPECT_EQ(offer.options.count(60000), 0U);
}

TEST_F(Validation6, Rule67MessagesToAllServersNameTheClientAndNoServer) {
  for (const Type6 type : {solicit, confirm, rebind}) {
    EXPECT_EQ(dropped(a.message(type).without(1)), Drop::no_identity);
    EXPECT_EQ(dropped(a.message(type).with(2, server_duid())), Drop::unexpected_server_id);
  }
}

TEST_F(Validation6, Rule68MessagesToOneServerNameTheClientAndThisServer) {
  const Address address = a.acquire();
  for (const Type6 type : {request, renew, release, decline}) {
    EXPECT_EQ(dropped(a.message(type).without(1)), Drop::no_identity);
    EXPECT_EQ(dropped(a.message(type).without(2)), Drop::missing_server_id);
    EXPECT_EQ(dropped(a.message(type).without(2).with(2, duid_uuid(9))), Drop::other_server);
  }
  EXPECT_THAT(server.events_for(address), testing::ElementsAre(Event::granted));
}

TEST_F(Validation6, Rule69InformationRequestHasNoIaAndMayBeAnonymous) {
  const Dhcp6 resolver = a.message(information_request, {});
  EXPECT_EQ(dropped(resolver.with(ia_na(1))), Drop::unexpected_ia);
  EXPECT_EQ(dropped(resolver.with(ia_pd(1))), Drop::unexpected_ia);
  EXPECT_EQ(dropped(resolver.with(2, duid_uuid(9))), Drop::other_server);
  EXPECT_EQ(answer(resolver.with(2, server_duid())).type, reply);
  EXPECT_EQ(answer(resolver.without(1)).options.count(1), 0U);
}

TEST_F(Validation6, Rules70And101ClientUnicastIsNeitherOfferedNorAccepted) {
  EXPECT_EQ(answer(a.message(request).with(6, be16(12))).options.count(12), 0U);
  for (const Type6 type :
       {solicit, request, confirm, renew, rebind, release, decline, information_request}) {
    Dhcp6 message = a.message(type, {});
    message.headers.to = {ip("fe80::1"), server_mac, 547};
    EXPECT_EQ(dropped(message), Drop::client_unicast);
  }
}

TEST_F(Validation6, Rule71DuidIsAnyTypeAndOneTo128Bytes) {
  for (const size_t size : {1, 128}) {
    a.duid = join({be16(999), Buffer(size, 7)});
    EXPECT_EQ(server.row(a.acquire())->attribute(Attribute::duid), a.duid);
  }
  for (const size_t size : {0, 129}) {
    a.duid = join({be16(999), Buffer(size, 7)});
    EXPECT_EQ(dropped(a.message(solicit)), Drop::bad_option);
  }
}

TEST_F(Validation6, Rule100TemporaryAddressesAreIgnored) {
  const Dhcp6 granted = answer(a.message(request).with(option6::ia_ta, be32(7)));
  EXPECT_EQ(granted.options.count(option6::ia_ta), 0U);
  EXPECT_THAT(server.leased(), testing::ElementsAre(granted.lease().address));
}

TEST_F(Validation6, RelayedMessageCutAnywhereIsANamedDrop) {
  const Dhcp6 whole = a.message(request, {ia_na(1, ip("fd00:1::1000"))}).via(rack);
  const Buffer payload = whole.payload();
  for (size_t size = 0; size < payload.size(); ++size) {
    const Packet cut{whole.headers, buffer(Bytes(payload).first(size))};
    EXPECT_TRUE(server.send(cut.frame()).empty());
    EXPECT_THAT(server.last_drop(),
                testing::AnyOf(Drop::short_message, Drop::bad_option, Drop::bad_relay));
  }
}

TEST_F(Validation6, MalformedIaIsANamedDrop) {
  EXPECT_EQ(dropped(a.message(solicit, {}).with(3, Buffer(11))), Drop::bad_option);
  EXPECT_EQ(dropped(a.message(solicit, {}).with(3, join({Buffer(12), be16(5), be16(24)}))),
            Drop::bad_option);
}

TEST_F(Relays6, Rule89LinkIsTheInnermostLinkAddressThatIsSet) {
  const Dhcp6 message = a.message(solicit);
  const Relay6 uplink{.link = ip("fd00::2")};
  EXPECT_TRUE(in_own_pool(answer(message).lease().address));
  EXPECT_TRUE(in_rack_pool(answer(message.via(rack).via(uplink)).lease().address));
  EXPECT_TRUE(in_rack_pool(answer(message.via({}).via(rack).via(uplink)).lease().address));
  EXPECT_EQ(dropped(message.via({.link = ip("fd00:9::1")}).via(rack)), Drop::unknown_link);
}

// RFC 6221: a switch that adds an Interface-Id has no address, and borrows the client's.
TEST_F(Relays6, Rule89LightweightRelayOnOurOwnWireLeavesTheLinkToTheInterface) {
  Dhcp6 message = a.message(solicit).via({});
  message.headers = a.message(solicit).headers;
  EXPECT_TRUE(in_own_pool(answer(message).lease().address));
}

TEST_F(Relays6, Rule89DistantRelayThatNamesNoLinkGetsNoAddressOfOurOwnWire) {
  for (const Address link : {Address(), ip("fe80::2")}) {
    Dhcp6 message = a.message(solicit).via({.link = link});
    message.headers.from.address = ip("fd00:9::1");
    EXPECT_EQ(dropped(message), Drop::unknown_link);
  }
}

TEST_F(Relays6, Rule89LinkBehindADelegatingRouterIsNotTheRoutersOwn) {
  EXPECT_EQ(dropped(a.message(solicit).via({.link = ip("fd77::1")})), Drop::unknown_link);
}

TEST_F(Relays6, Rules90And91NineLayersAreMirrored) {
  Dhcp6 message = a.message(solicit).via(rack);
  for (uint8_t hop = 1; hop < 9; ++hop)
    message = message.via({.peer = Address(ip("fd00:9::").bits() + hop), .options = {{18, {hop}}}});

  const Dhcp6 offer = answer(message);

  EXPECT_EQ(offer.headers.to.address, message.headers.from.address);
  EXPECT_EQ(offer.headers.to.mac, message.headers.from.mac);
  ASSERT_EQ(offer.relays.size(), 9U);
  for (size_t layer = 0; layer < 9; ++layer) {
    EXPECT_EQ(offer.relays[layer].hops, 8 - layer);
    EXPECT_EQ(offer.relays[layer].link, message.relays[layer].link);
    EXPECT_EQ(offer.relays[layer].peer, message.relays[layer].peer);
    EXPECT_EQ(offer.relays[layer].options.bytes(), message.relays[layer].options.bytes());
  }
}

TEST_F(Relays6, Rule91DepthIsBoundedAndEachLayerHoldsAMessage) {
  Dhcp6 message = a.message(solicit).via(rack);
  const Packet hollow{message.headers, buffer(Bytes(message.payload()).first(34))};
  EXPECT_TRUE(server.send(hollow.frame()).empty());
  EXPECT_EQ(server.last_drop(), Drop::bad_relay);

  while (message.relays.size() < 32) message = message.via({});
  EXPECT_EQ(answer(message).relays.size(), 32U);
  EXPECT_EQ(dropped(message.via({})), Drop::relay_too_deep);
}

TEST_F(Relays6, Rule92RelaySourcePortIsEchoedAndUsed) {
  Dhcp6 message = a.message(solicit)
                      .via({.link = rack.link, .options = {{135, be16(0)}}})
                      .via({.options = {{135, be16(1000)}}});
  message.headers.from.port = 2000;
  const Dhcp6 offer = answer(message);
  EXPECT_EQ(offer.headers.to.port, 2000);
  EXPECT_EQ(offer.relays.at(0).options.find(135), be16(1000));
  EXPECT_EQ(offer.relays.at(1).options.find(135), be16(0));
}

TEST_F(Relays6, Rule93LinkLayerAddressCountsFromTheNearestRelayOnly) {
  const auto reported = [](uint32_t number) { return join({be16(1), wire(machine(number))}); };
  const Dhcp6 message = a.message(request).with(79, reported(7));
  const Dhcp6 relayed = message.via({.link = rack.link, .options = {{79, reported(8)}}})
                            .via({.options = {{79, reported(9)}}});
  EXPECT_EQ(server.row(answer(message).lease().address)->mac, a.mac);
  EXPECT_EQ(server.row(answer(relayed).lease().address)->mac, machine(8));
}

}  // namespace
}  // namespace leasehold::test

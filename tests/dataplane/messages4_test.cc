#include "tests/dataplane/fixture4.h"

// How DHCPv4 requests are read, and how replies are addressed.

namespace leasehold::test {
namespace {

class Messages4 : public Fixture4 {
 protected:
  Drop drop_of(const Buffer& frame) {
    EXPECT_THAT(server.send(frame), IsEmpty());
    return server.last_drop();
  }
  Drop drop_after(const std::function<void(Request4&)>& edit) {
    Request4 request = a.discover();
    edit(request);
    return silence(request);
  }
  Drop drop_with_ip_byte(size_t offset, uint8_t value) {
    Buffer frame = a.discover().frame();
    frame[14 + offset] = value;
    fix_ip4_checksum(frame);
    return drop_of(frame);
  }
  Buffer stored_hostname(const Request4& request) {
    return server.row(ask(request).yiaddr())->attribute(Attribute::hostname);
  }
  Client4 infiniband(const Buffer& client_id) {
    Client4 client(server, 9);
    client.options = {{61, client_id}};
    client.relay = relay;
    return client;
  }
  Address acquire_over_infiniband(const Buffer& client_id, size_t hlen) {
    const Client4 client = infiniband(client_id);
    const auto send = [&](Request4 request) {
      request.htype = 32;
      request.chaddr = Buffer(hlen);
      return ask(request);
    };
    return send(client.selecting(send(client.discover()))).yiaddr();
  }
};

TEST_F(Messages4, Rule1OnlyRequestsToPort67AreServed) {
  EXPECT_EQ(drop_after([](Request4& r) { r.headers.to.port = 68; }), Drop::not_dhcp);
  EXPECT_EQ(drop_after([](Request4& r) { r.op = 2; }), Drop::not_a_request);
  EXPECT_EQ(drop_after([](Request4& r) { r.op = 7; }), Drop::not_a_request);
  EXPECT_EQ(drop_after([](Request4& r) { r.chaddr.resize(17); }), Drop::bad_hardware_length);
}

TEST_F(Messages4, MalformedFramesAreDroppedByName) {
  const Buffer good = a.discover().frame();
  for (size_t size = 0; size < good.size(); ++size)
    ASSERT_EQ(drop_of(buffer(Bytes(good).first(size))), Drop::truncated_frame) << size;
  EXPECT_EQ(drop_with_ip_byte(0, 0x55), Drop::bad_ip_header);
  EXPECT_EQ(drop_with_ip_byte(0, 0x44), Drop::bad_ip_header);
  EXPECT_EQ(drop_with_ip_byte(6, 0x20), Drop::fragment);
  EXPECT_EQ(drop_with_ip_byte(7, 1), Drop::fragment);
  EXPECT_EQ(drop_with_ip_byte(9, 6), Drop::not_dhcp);
  for (const size_t offset : {22, 100}) {
    Buffer flipped = good;
    flipped[offset] ^= 1;
    EXPECT_EQ(drop_of(flipped), Drop::bad_checksum);
  }
  EXPECT_EQ(drop_of(Packet{a.discover().headers, Buffer(235, 1)}.frame()), Drop::short_message);
  EXPECT_EQ(drop_after([](Request4& r) { r.tail.resize(1400); }), Drop::long_message);
}

TEST_F(Messages4, SenselessRequestsAreDroppedByName) {
  EXPECT_EQ(drop_after([](Request4& r) { r.headers.vlan = 7; }), Drop::unserved_vlan);
  EXPECT_EQ(drop_after([](Request4& r) { r.chaddr = Buffer(6); }), Drop::no_identity);
  EXPECT_EQ(drop_after([](Request4& r) { r.giaddr = limited_broadcast; }), Drop::bad_relay);
  EXPECT_EQ(silence(a.discover().unicast(at(5), at(2))), Drop::not_for_us);
  EXPECT_EQ(silence(a.discover().via(ip("10.7.7.1"))), Drop::unknown_link);
  EXPECT_EQ(silence(a.message(Type4::offer)), Drop::not_a_request);
  EXPECT_EQ(silence(a.message(Type4{99})), Drop::unknown_message_type);
  EXPECT_EQ(silence(a.message(Type4::request)), Drop::bad_request_state);
  EXPECT_EQ(silence(a.message(Type4::bootp).with(53, Buffer{1, 1})), Drop::bad_option);
}

TEST_F(Messages4, ChecksumMayBeLeftOut) {
  Buffer frame = a.discover().frame();
  store_be16(&frame[40], 0);
  EXPECT_EQ(server.send(frame).size(), 1U);
}

TEST_F(Messages4, Rule2RepliesToShortRequestsHave300Bytes) {
  ASSERT_LT(a.discover().payload().size(), 300U);
  EXPECT_EQ(ask(a.discover()).payload.size(), 300U);
  EXPECT_EQ(a.acquire_ack().payload.size(), 300U);
  EXPECT_EQ(ask(a.init_reboot(ip("10.9.9.9"))).payload.size(), 300U);
}

TEST_F(Messages4, Rule3PadsAreSkippedAndOverrunsDropped) {
  Request4 request = a.discover();
  request.tail = join({{0, 0}, tlv(50, wire(at(150))), {255, 12, 200}});
  EXPECT_EQ(ask(request).yiaddr(), at(150));
  EXPECT_EQ(drop_after([](Request4& r) { r.tail = {12, 5, 'a'}; }), Drop::bad_option);
  EXPECT_EQ(drop_after([](Request4& r) { r.tail = {12}; }), Drop::bad_option);
}

TEST_F(Messages4, Rule4TrailingNulsAreStrippedFromText) {
  const Request4 request = a.selecting(ask(a.discover()));
  EXPECT_EQ(stored_hostname(request.with(12, Buffer{'p', 'c', 0, 0})), text("pc"));
  server.advance(1);
  EXPECT_EQ(stored_hostname(request.with(81, Buffer{0, 0, 0, 'n', 'b', 0})), text("nb"));
}

TEST_F(Messages4, Rule4OnlyTheBroadcastFlagCounts) {
  Request4 request = a.discover();
  request.flags = 0x7fff;
  EXPECT_EQ(ask(request).to.address, at(100));
}

TEST_F(Messages4, Rule5And6InstancesAreJoinedFromTheFieldsThatOption52Names) {
  Request4 request = a.selecting(ask(a.discover())).with(12, text("a")).with(12, text("b"));
  request.file = join({tlv(12, text("-file")), {255}});
  request.sname = join({tlv(12, text("-sname")), {255}});
  EXPECT_EQ(stored_hostname(request), text("ab"));
  const std::array<const char*, 4> names{"", "ab-file", "ab-sname", "ab-file-sname"};
  for (const uint8_t overload : {1, 2, 3}) {
    server.advance(1);
    EXPECT_EQ(stored_hostname(request.with(52, Buffer{overload})), text(names[overload]));
  }
  request.sname = {12, 63};
  EXPECT_EQ(silence(request.with(52, Buffer{2})), Drop::bad_option);
}

TEST_F(Messages4, Rule6TheCutMayFallInsideAnAddress) {
  EXPECT_EQ(ask(a.discover().with(50, Buffer{10}).with(50, Buffer{0, 0, 150})).yiaddr(), at(150));
}

TEST_F(Messages4, Rule7StrictIdentityFollowsTheClientId) {
  server.apply(direct("identify-by = 'client-id'"));
  const Address bare = a.acquire();
  a.options = b.options = {{61, hex("ff:00000001:0003:0001:525400000001")}};
  EXPECT_NE(a.acquire(), bare);
  EXPECT_EQ(b.acquire(), a.address);
}

TEST_F(Messages4, Rule8ReservationOutranksTheClientId) {
  server.apply(direct("identify-by = 'client-id'") + host(1, "address = '10.0.0.10'"));
  for (const char* id : {"firmware", "loader", "system"}) {
    a.options = {{61, text(id)}};
    EXPECT_EQ(a.acquire(), at(10));
  }
}

TEST_F(Messages4, Rule13EachBootStageGetsTheOneLeaseAndItsOwnClientId) {
  EXPECT_FALSE(a.acquire_ack().has(61));
  for (const Buffer& id : {join({{1}, wire(a.mac)}), hex("ff:00000001:0004:aabbccdd")}) {
    a.options = {{61, id}};
    EXPECT_EQ(ask(a.discover()).option(61), id);
    EXPECT_EQ(a.acquire_ack().option(61), id);
    EXPECT_EQ(ask(a.init_reboot(ip("10.9.9.9"))).option(61), id);
  }
  EXPECT_EQ(server.leased(), Addresses{at(100)});
}

TEST_F(Messages4, ClientIdLongerThanOneOptionSurvivesARestart) {
  a.options = {{61, Buffer(200, 1)}, {61, Buffer(70, 2)}};
  EXPECT_EQ(a.acquire_ack().option(61).size(), 270U);
  server.restart();
  EXPECT_EQ(a.renew().type(), Type4::ack);
}

TEST_F(Messages4, Rule9InfinibandClientsAreToldApartByClientId) {
  const Address first = acquire_over_infiniband(text("first"), 0);
  EXPECT_NE(acquire_over_infiniband(text("second"), 8), first);
  EXPECT_EQ(acquire_over_infiniband(text("first"), 8), first);
  Request4 on_link = a.discover().with(61, text("third"));
  on_link.htype = 32;
  EXPECT_EQ(ask(on_link).to.mac, broadcast_mac);
}

TEST_F(Messages4, Rule9InfinibandReservationGoesByTheGuid) {
  server.apply(relayed() +
               "[[host]]\nname = 'ib'\nclient-id = '0002c90300a1b2c3'\naddress = '10.0.1.10'");
  for (const char* stage : {"ff000000000002000002c900", "20"}) {
    EXPECT_EQ(acquire_over_infiniband(join({hex(stage), hex("0002c90300a1b2c3")}), 0),
              ip("10.0.1.10"));
  }
}

TEST_F(Messages4, Rule10HeaderIsCopiedAsTable3Says) {
  Request4 request = a.discover().via(relay).with_broadcast_flag();
  request.secs = 9;
  request.ciaddr = ip("10.0.1.7");
  const Reply4 offer = ask(request);
  EXPECT_EQ(offer.field(0, 12), hex("02010600:1234abcd:00008000"));
  EXPECT_EQ(offer.ciaddr(), Address());
  EXPECT_EQ(offer.giaddr(), relay);
  EXPECT_EQ(offer.field(28, 6), wire(a.mac));
}

TEST_F(Messages4, Rule11RepliesHaveTheEssentialsAndNoneOfTheClientsOwnOptions) {
  a.options = {{55, {50, 55, 57, 51, 54}}, {57, be16(1500)}};
  for (const Reply4& reply : {ask(a.discover()), a.acquire_ack()})
    EXPECT_THAT(reply.codes(), testing::UnorderedElementsAre(53, 54, 51, 58, 59, 1));
}

TEST_F(Messages4, Rule12NakCarriesNoLeaseAndNoConfiguration) {
  a.acquire();
  b.address = a.address;
  const Reply4 nak = ask(b.renewing().asking_for({1, 3}));
  EXPECT_EQ(nak.type(), Type4::nak);
  EXPECT_EQ(nak.field(12, 12), Buffer(12));
  EXPECT_THAT(nak.codes(), ElementsAre(53, 54, 56));
}

TEST_F(Messages4, Rule14EachOwnAddressNamesTheServer) {
  Network network = default_network();
  network.interfaces.push_back(
      {.name = "eth0.7", .vlan = 7, .mac = server_mac, .addresses = {prefix("10.0.1.2/24")}});
  server.follow(network);
  Request4 tagged = a.discover();
  tagged.headers.vlan = 7;
  const Reply4 offer = ask(tagged);
  EXPECT_EQ(offer.vlan, 7);
  EXPECT_EQ(offer.address(54), ip("10.0.1.2"));
  EXPECT_EQ(offer.yiaddr(), ip("10.0.1.100"));
  EXPECT_EQ(ask(b.init_reboot(b.offered()).with(54, ip("10.0.1.2"))).type(), Type4::ack);
}

TEST_F(Messages4, Rule14ConfiguredServerIdIsUsedAndRecognised) {
  server.apply(direct("server-id = '10.0.0.9'"));
  EXPECT_EQ(a.acquire_ack().address(54), at(9));
  EXPECT_EQ(a.renew().type(), Type4::ack);
}

TEST_F(Messages4, Rule15ReplyGoesToGiaddrWhateverTheSource) {
  Request4 request = a.discover().via(relay);
  request.headers.from = {ip("10.9.9.9"), relay_mac, 6767};
  const Reply4 offer = ask(request);
  EXPECT_EQ(offer.to.address, relay);
  EXPECT_EQ(offer.to.port, 67);
  EXPECT_EQ(offer.to.mac, relay_mac);
  EXPECT_EQ(offer.from.address, at(1));
}

TEST_F(Messages4, Rule16DirectReplyGoesToCiaddrElseBroadcastElseYiaddr) {
  const Reply4 ack = a.acquire_ack();
  EXPECT_EQ(ack.to.address, at(100));
  EXPECT_EQ(ack.to.mac, a.mac);
  EXPECT_EQ(ack.to.port, 68);
  const Reply4 offer = ask(a.discover().with_broadcast_flag());
  EXPECT_EQ(offer.to.address, limited_broadcast);
  EXPECT_EQ(offer.to.mac, broadcast_mac);
  EXPECT_EQ(ask(a.rebinding().with_broadcast_flag()).to.address, at(100));
}

TEST_F(Messages4, Rule17NakIsBroadcastByTheServerOrTheRelay) {
  b.address = a.acquire();
  EXPECT_EQ(ask(b.renewing()).to.address, limited_broadcast);
  const Reply4 nak = ask(a.init_reboot(a.address).via(relay));
  EXPECT_EQ(nak.type(), Type4::nak);
  EXPECT_EQ(nak.to.address, relay);
  EXPECT_EQ(nak.flags(), 0x8000);
}

using Relays4 = Fixture4;

TEST_F(Relays4, Rule42RelayInformationIsEchoedLastInEveryReply) {
  a.relay = relay;
  for (const Buffer& echo : {join({tlv(1, text("swp7")), tlv(2, text("tor"))}), text("odd")}) {
    a.options = {{82, echo}};
    for (const Reply4& reply : {ask(a.discover()), a.acquire_ack(), ask(a.init_reboot(at(150)))}) {
      EXPECT_EQ(reply.codes().back(), 82);
      EXPECT_EQ(reply.option(82), echo);
    }
  }
}

TEST_F(Relays4, Rule42RelayInformationThatCannotFitIsLeftOutAndCounted) {
  const Buffer part = tlv(1, Buffer(200, 'x'));
  EXPECT_FALSE(ask(a.discover().via(relay).with(82, part).with(82, part)).has(82));
  EXPECT_EQ(server.get().statistics(0).relay_information_omitted.get(), 1U);
}

TEST_F(Relays4, Rule42RelayInformationNeverCrowdsOutWhatAReplyMustHold) {
  server.apply(relayed("rapid-commit = true\nsubnet-selection = true"));
  const Request4 request =
      a.discover().via(relay).with(61, Buffer(60, 7)).with(80, Buffer()).with(118, relay);
  for (size_t size = 190; size <= 253; ++size) {
    const Reply4 ack = ask(request.with(82, tlv(1, Buffer(size, 'x'))));
    ASSERT_THAT(ack.codes(), testing::IsSupersetOf({53, 54, 51, 61, 80, 118, 1})) << size;
    ASSERT_LE(ack.payload.size(), 548U);
  }
}

TEST_F(Relays4, Rule43RenewalWithoutRelayInformationKeepsTheLeaseAndItsPort) {
  a.relay = relay;
  a.options = {{82, tlv(1, text("swp7"))}};
  a.acquire();
  EXPECT_TRUE(a.renew().has(82));
  server.advance(10);
  EXPECT_EQ(ask(a.renewing().without(82)).type(), Type4::ack);
  EXPECT_EQ(server.row(a.address)->attribute(Attribute::circuit_id), text("swp7"));
}

TEST_F(Relays4, Rule44LinkSelectionOutranksGiaddrAndOption118) {
  server.apply(direct("subnet-selection = true") + relayed());
  const Reply4 offer =
      ask(a.discover().via(ip("10.7.7.7")).with(118, at(0)).with(82, tlv(5, wire(relay))));
  EXPECT_EQ(offer.yiaddr(), ip("10.0.1.100"));
  EXPECT_EQ(offer.to.address, ip("10.7.7.7"));
}

TEST_F(Relays4, Rule45SubnetSelectionIsOffByDefault) {
  const Request4 request = a.discover().via(relay).with(118, at(0));
  EXPECT_EQ(ask(request).yiaddr(), ip("10.0.1.100"));
  EXPECT_FALSE(ask(request).has(118));
  server.apply(direct("subnet-selection = true") + relayed());
  EXPECT_EQ(ask(request).yiaddr(), at(100));
  EXPECT_EQ(ask(request).address(118), at(0));
}

TEST_F(Relays4, Rule45SelectionThatCannotBeHonouredGetsNoOtherSubnet) {
  server.apply(direct() + relayed("subnet-selection = true"));
  EXPECT_EQ(silence(a.discover().via(relay).with(118, ip("10.7.7.0"))), Drop::unknown_link);
  EXPECT_EQ(silence(a.discover().via(relay).with(118, at(0))), Drop::unknown_link);
}

TEST_F(Relays4, Rule46RelayMayStandInAsTheServerId) {
  a.relay = relay;
  a.options = {{82, tlv(11, wire(relay))}};
  EXPECT_EQ(a.acquire_ack().address(54), relay);
  EXPECT_EQ(ask(a.rebinding()).address(54), relay);
  EXPECT_EQ(silence(a.releasing().via(relay)), Drop::none);
  EXPECT_THAT(server.leased(), IsEmpty());
}

TEST_F(Relays4, Rule47RelayMayAskForItsSourcePort) {
  Request4 request = a.discover().via(relay).with(82, tlv(19, {}));
  request.headers.from.port = 6767;
  EXPECT_EQ(ask(request).to.port, 6767);
}

}  // namespace
}  // namespace leasehold::test

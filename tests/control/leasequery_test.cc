#include <gmock/gmock.h>

#include "control/services/leasequery/leasequery_service.h"
#include "tests/support/client4.h"
#include "tests/support/client6.h"

namespace leasehold::test {
namespace {

using testing::ElementsAre;

const std::string subnets = R"(
[[subnet]]
cidr = '10.0.0.0/24'
lease-time = 800
[[subnet.pool]]
range = '10.0.0.100-10.0.0.199'
[[subnet]]
cidr = '10.1.0.0/24'
lease-time = 800
[[subnet.pool]]
range = '10.1.0.100-10.1.0.199'
[[subnet]]
cidr = 'fd00::/64'
[[subnet.pool]]
range = 'fd00::100-fd00::1ff'
[[subnet.pool]]
prefix = 'fd00:100::/48'
delegated-length = 56
[[subnet]]
cidr = 'fd01::/64'
[[subnet.pool]]
range = 'fd01::100-fd01::1ff'
)";
const std::string allowed = "[leasequery]\nallow = ['10.0.0.2', 'fd00::/120']\n";

class Leasequery : public testing::Test {
 protected:
  std::vector<Buffer> query(const Buffer& frame) {
    server.send(frame);
    responder->step();
    server.settle();
    return server.take_replies();
  }
  void restart(Seconds downtime) {
    responder.reset();
    server.restart(TestServer::Stop::clean, downtime);
    responder = std::make_unique<services::LeasequeryService>(server.get());
  }

  static Request4 query4(Address address = {}, const Buffer& chaddr = {}) {
    return Request4{.type = Type4::leasequery, .chaddr = chaddr, .ciaddr = address}.via(
        ip("10.0.0.2"));
  }
  Reply4 ask4(const Request4& request) { return Reply4(query(request.frame()).at(0)); }
  Drop silence_of(const Buffer& frame) {
    EXPECT_TRUE(query(frame).empty());
    return server.last_drop();
  }

  static Dhcp6 query6(uint8_t type, Address link, const Options6& options) {
    return {.type = Type6::leasequery,
            .options = {{option6::client_id, duid_ll(relay_mac)},
                        {option6::query,
                         join({{type}, link ? wire(link) : Buffer(16), options.bytes()})}},
            .headers = {{ip("fd00::2"), relay_mac, 547}, {ip("fd00::1"), server_mac, 547}}};
  }
  static Dhcp6 by_address(Address address) {
    return query6(1, {}, {{option6::ia_address, join({wire(address), Buffer(8)})}});
  }
  Options6 ask6(const Dhcp6& request) {
    const Dhcp6 reply = Dhcp6::read(Packet::read(query(request.frame()).at(0)), Type6::relay_reply);
    EXPECT_EQ(reply.type, Type6::leasequery_reply);
    EXPECT_EQ(reply.options.find(option6::client_id), duid_ll(relay_mac));
    return reply.options;
  }

  TestServer server{subnets + allowed, {.workers = 2}};
  std::unique_ptr<services::LeasequeryService> responder =
      std::make_unique<services::LeasequeryService>(server.get());
  Client4 client{server, 1};
};

TEST_F(Leasequery, IsOffByDefaultAndOnlyForListedRelays) {
  EXPECT_EQ(silence_of(query4(ip("10.0.0.100")).via(ip("10.0.0.3")).frame()), Drop::leasequery);
  server.apply(subnets);
  EXPECT_EQ(silence_of(query4(ip("10.0.0.100")).frame()), Drop::leasequery);
  EXPECT_EQ(silence_of(by_address(ip("fd00::100")).frame()), Drop::leasequery);
}

TEST_F(Leasequery, Rule52NeedsGiaddrAndExactlyOneKey) {
  EXPECT_EQ(silence_of(query4().frame()), Drop::bad_leasequery);
  EXPECT_EQ(silence_of(query4(ip("10.0.0.100"), wire(client.mac)).frame()), Drop::bad_leasequery);
  Request4 unrelayed = query4(ip("10.0.0.100"));
  unrelayed.giaddr = {};
  EXPECT_EQ(silence_of(unrelayed.frame()), Drop::bad_leasequery);
}

TEST_F(Leasequery, Rule52FindsALeaseByEachKeyAndChangesNothing) {
  client.options = {{option4::client_id, text("node-1")}};
  const Address address = client.acquire();
  for (const Request4& request : {query4(address), query4({}, wire(client.mac)),
                                  query4().with(option4::client_id, text("node-1"))}) {
    const Reply4 reply = ask4(request);
    EXPECT_EQ(reply.type(), Type4::lease_active);
    EXPECT_EQ(reply.ciaddr(), address);
    EXPECT_EQ(reply.field(bootp::chaddr, 6), wire(client.mac));
    EXPECT_EQ(reply.to.address, ip("10.0.0.2"));
  }
  EXPECT_THAT(server.events_for(address), ElementsAre(Event::granted));
}

TEST_F(Leasequery, Rule53TellsFreeAddressesFromForeignOnes) {
  const Address address = client.acquire();
  ask4(query4(address));
  client.release();
  const Reply4 unassigned = ask4(query4(address));
  EXPECT_EQ(unassigned.type(), Type4::lease_unassigned);
  EXPECT_EQ(unassigned.codes(), Buffer{option4::message_type});
  EXPECT_EQ(ask4(query4(ip("10.0.0.50"))).type(), Type4::lease_unknown);
  EXPECT_EQ(ask4(query4({}, wire(client.mac))).type(), Type4::lease_unknown);
}

TEST_F(Leasequery, Rule54GivesTheLatestAddressItsTimesAndItsSwitchPort) {
  const Address first = client.acquire();
  const Buffer port = join({tlv(1, text("eth1/7")), tlv(2, text("tor-3"))});
  client.relay = ip("10.1.0.1");
  client.options = {{option4::relay_information, port}};
  const Address latest = client.acquire();
  restart(100);
  const Reply4 reply = ask4(
      query4({}, wire(client.mac)).asking_for({51, 58, 59, 82, 91}).with(82, tlv(1, text("own"))));
  EXPECT_EQ(reply.ciaddr(), latest);
  EXPECT_EQ(reply.option(92), join({wire(latest), wire(first)}));
  EXPECT_EQ(reply.option(82), port);
  EXPECT_THAT((std::array{reply.number(51), reply.number(58), reply.number(59), reply.number(91)}),
              ElementsAre(700, 300, 600, 100));
  server.advance(400);
  EXPECT_EQ(ask4(query4(latest).asking_for({58, 59})).codes(), (Buffer{53, 54, 59, 92}));
}

TEST_F(Leasequery, Rule97DropsWhatLacksAPartOrNamesAnotherServer) {
  const Dhcp6 sound = by_address(ip("fd00::100"));
  EXPECT_EQ(silence_of(sound.without(option6::client_id).frame()), Drop::bad_leasequery);
  EXPECT_EQ(silence_of(sound.without(option6::query).frame()), Drop::bad_leasequery);
  EXPECT_EQ(silence_of(sound.with(option6::server_id, duid_uuid(9)).frame()), Drop::other_server);
}

TEST_F(Leasequery, Rule98NamesEachErrorAndNoMatchIsNone) {
  EXPECT_EQ(ask6(query6(3, {}, {})).status(), Status6::unknown_query_type);
  EXPECT_EQ(ask6(query6(1, {}, {})).status(), Status6::malformed_query);
  EXPECT_EQ(ask6(query6(2, ip("fd09::"), {{1, duid_uuid(1)}})).status(), Status6::not_configured);
  EXPECT_EQ(ask6(by_address(ip("fd09::1"))).status(), Status6::not_configured);
  EXPECT_EQ(ask6(by_address(ip("fd00::100"))).size(), 2);
}

TEST_F(Leasequery, Rule99GivesAllOfOneLinkOrElseTheLinks) {
  Client6 router(server, 2);
  router.ias = {ia_na(1), ia_pd(2)};
  const Prefix delegated = router.acquire_reply().ias().at(1).leases.at(0);
  server.advance(30);
  const Options6 data = Options6::read(ask6(by_address(Address(delegated.address.bits() + 5)))
                                           .find(option6::client_data)
                                           .value_or(Buffer()));
  EXPECT_EQ(data.find(option6::client_id), router.duid);
  EXPECT_EQ(data.count(option6::ia_address) + data.count(option6::ia_prefix), 2);
  EXPECT_EQ(data.find(option6::last_transaction), be32(30));

  router.ias = {ia_na(1)};
  router.relay = Relay6{ip("fd01::1"), eui64_link_local(router.mac)};
  router.acquire();
  const Options6 links = ask6(query6(2, {}, {{1, router.duid}}));
  EXPECT_EQ(links.find(option6::client_links), join({wire(ip("fd01::")), wire(ip("fd00::"))}));
  EXPECT_EQ(links.count(option6::client_data), 0);
  EXPECT_EQ(ask6(query6(2, ip("fd01::1"), {{1, router.duid}})).count(option6::client_data), 1);
}

}  // namespace
}  // namespace leasehold::test

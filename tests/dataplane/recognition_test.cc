#include <random>

#include "control/config/parse.h"
#include "tests/dataplane/boot_fixture.h"
#include "tests/support/fake_prober.h"

namespace leasehold::test {
namespace {

std::string client_class(const std::string& name, const std::string& match,
                         const std::string& settings = "") {
  return "[[class]]\nname = '" + name + "'\nmatch = { " + match + " }\n" + settings + "\n";
}

std::string named(const std::string& name, const std::string& settings) {
  return "[[host]]\nname = '" + name + "'\n" + settings + "\n";
}

Buffer port(const std::string& circuit, const std::string& remote = "leaf-1") {
  return join({tlv(1, text(circuit)), tlv(2, text(remote))});
}

class Recognition : public Fixture4 {
 protected:
  void configure(const std::string& more) { server.apply(direct() + relayed() + links6() + more); }
  // Nobody answers it.
  void wait_out_the_probe(const Buffer& request) {
    const FakeProber network(server);
    server.deliver(request);
    server.pass(std::chrono::seconds(3));
    server.take_replies();
  }
  // Its unicasts bypass the relay, and so have no option 82.
  Address acquire_on(Client4& client, const Buffer& relay_information) {
    client.relay = relay;
    client.options = {{82, relay_information}};
    client.acquire();
    client.options.clear();
    return client.address;
  }
  Address acquire6(const Buffer& duid, uint32_t iaid = 1, uint32_t number = 1) {
    Client6 stage(server, number, duid);
    stage.ias = {ia_na(iaid)};
    return stage.acquire();
  }

  const std::string slot =
      named("slot", "circuit-id = 'swp7'\nremote-id = 'leaf-1'\naddress = '10.0.1.7'");
  const std::string by_uuid = named(
      "node", "uuid = '00112233-4455-6677-8899-AABBCCDDEEFF'\naddresses = ['10.0.0.7', 'fd00::7']");
};

TEST_F(Recognition, EachKindOfConditionTellsMembersFromOthers) {
  const Request4 other = b.discover().via(relay);
  const Request4 plain = a.discover().via(relay);
  const std::pair<std::string, Request4> cases[] = {
      {"mac-prefix = '52-54-00-00-00-01'", plain},
      {"vendor-class = 'onie*'", plain.with(60, text("onie_vendor:x86"))},
      {"vendor-class = ['idrac', 'ilo']", plain.with(60, text("ilo"))},
      {"user-class = 'lab'", plain.with(77, text("lab"))},
      {"user-class = 'lab'", plain.with(77, join({{3}, text("lab")}))},
      {"arch = 'uefi-arm64'", plain.with(93, be16(11))},
      {"arch = 27", plain.with(93, be16(27))},
      {"circuit-id = 'swp*', remote-id = 'leaf-1'", plain.with(82, port("swp7"))},
      {"option = { 224 = { hex = '01:02:*' } }", plain.with(224, {1, 2, 3})},
      {"option = { 224 = '*' }", plain.with(224, Buffer())}};
  for (const auto& [match, member] : cases) {
    configure(client_class("c", match, "lease-time = 77"));
    EXPECT_EQ(ask(member).number(51), 77U) << match;
    EXPECT_EQ(ask(other.with(60, text("ilo5")).with(82, port("swp7", "leaf-2"))).number(51), 600U)
        << match;
  }
}

TEST_F(Recognition, ClassesMatchOverIpv6Too) {
  const Dhcp6 solicit = Client6(server, 1).message(Type6::solicit);
  const Relay6 rack{.link = ip("fd00:1::1"), .options = {{18, text("swp7")}}};
  const std::pair<std::string, Dhcp6> cases[] = {
      {"vendor-class = 'onie*'", solicit.with(16, join({be32(1), be16(5), text("onie1")}))},
      {"user-class = 'lab'", solicit.with(15, join({be16(3), text("lab")}))},
      {"arch = 'http-x64'", solicit.with(61, be16(16))},
      {"interface-id = 'swp7'", solicit.via(rack)},
      {"option6 = { 1000 = 'x' }", solicit.with(1000, text("x"))}};
  for (const auto& [match, member] : cases) {
    configure(client_class("c", match, "lease-time = 77"));
    EXPECT_EQ(test::ask(server, member).lease().valid, 77U) << match;
    EXPECT_EQ(test::ask(server, solicit).lease().valid, 600U) << match;
  }
}

TEST_F(Recognition, TheHostWinsThenEachClassInTheOrderOfTheFileThenTheSubnet) {
  server.apply(direct("options = { 15 = 'subnet', 17 = 'subnet', 40 = 'subnet', 66 = 'subnet' }") +
               client_class("z", "vendor-class = 'x'",
                            "lease-time = 70\noptions = { 15 = 'first', 17 = 'first' }") +
               client_class("a", "mac-prefix = '52'",
                            "lease-time = 80\noptions = { 17 = 'second', 40 = 'second' }") +
               host(1, "options = { 15 = 'host' }"));
  const Reply4 reply = ask(a.discover().with(60, text("x")).asking_for({15, 17, 40, 66}));
  EXPECT_EQ(reply.option(15), text("host"));
  EXPECT_EQ(reply.option(17), text("first"));
  EXPECT_EQ(reply.option(40), text("second"));
  EXPECT_EQ(reply.option(66), text("subnet"));
  EXPECT_EQ(reply.number(51), 70U);
}

TEST_F(Recognition, AClasssPoolIsForItsMembersWhoUseNoOther) {
  server.apply(subnet("10.0.0.0/24") + pool("10.0.0.50", "classes = 'bmc'") +
               pool("10.0.0.100-10.0.0.199") + client_class("bmc", "vendor-class = 'ilo'"));
  EXPECT_EQ(ask(Client4(server, 3).discover().with(50, at(50))).yiaddr(), at(100));
  a.options = b.options = {{60, text("ilo")}};
  EXPECT_EQ(a.acquire(), at(50));
  EXPECT_NE(silence(b.discover().with(50, at(150))), Drop::none);
}

TEST_F(Recognition, Rule43ALeaseFromAPortsPoolIsRenewedWithoutOption82) {
  server.apply(relayed() + pool("10.0.1.50", "classes = 'c'") +
               client_class("c", "circuit-id = 'swp7'"));
  EXPECT_EQ(acquire_on(a, port("swp7")), ip("10.0.1.50"));
  EXPECT_EQ(a.renew().yiaddr(), ip("10.0.1.50"));
}

TEST_F(Recognition, IgnoredHostsAndClassesHearNothing) {
  configure(host(1, "ignore = true") + client_class("c", "vendor-class = 'x'", "ignore = true"));
  EXPECT_EQ(silence(a.discover()), Drop::ignored);
  EXPECT_EQ(test::silence(server, Client6(server, 1).message(Type6::solicit)), Drop::ignored);
  EXPECT_EQ(silence(b.discover().with(60, text("x"))), Drop::ignored);
  EXPECT_EQ(b.acquire(), at(100));
}

TEST_F(Recognition, AClassIsIgnoredHoweverManyOthersComeBeforeIt) {
  std::string classes;
  for (size_t i = 0; i < Memberships::capacity; ++i)
    classes += client_class(std::to_string(i), "mac-prefix = '52'");
  configure(classes + client_class("last", "mac-prefix = '52'", "ignore = true"));
  EXPECT_EQ(silence(a.discover()), Drop::ignored);
}

TEST(ClassIndex, FindsWhatTestingEveryClassFinds) {
  for (unsigned seed = 0; seed < 300; ++seed) {
    std::mt19937 random(seed);
    const auto word = [&] {
      std::string letters(random() % 4, 0);
      for (char& each : letters) each = "a\0\xff"[random() % 3];
      return letters;
    };
    std::vector<ClientClass> classes(1 + seed);
    for (ClientClass& each : classes) {
      each.all_of.resize(1 + random() % 3);
      for (Condition& condition : each.all_of) {
        condition.field = {Field::Kind::option4, static_cast<uint16_t>(random() % 3)};
        condition.any_of.resize(1 + random() % 2);
        for (auto& pattern : condition.any_of) pattern = {word(), random() % 2 == 0};
      }
    }
    const ClassIndex index(classes, ClassIndex::Scope::client);
    for (int round = 0; round < 50; ++round) {
      const std::array values{word(), word(), word()};
      const auto absent = random() % 6;
      const auto holds = [&](const Condition& condition) {
        return condition.field.code != absent &&
               std::ranges::any_of(condition.any_of, [&](const auto& pattern) {
                 return pattern.fits(values[condition.field.code]);
               });
      };
      std::vector<const ClientClass*> expected;
      for (const ClientClass& each : classes) {
        if (expected.size() < Memberships::capacity && std::ranges::all_of(each.all_of, holds))
          expected.push_back(&each);
      }
      Memberships found;
      index.match(
          [&](Field field) {
            return field.code != absent ? std::optional(bytes_of(values[field.code]))
                                        : std::nullopt;
          },
          found);
      ASSERT_TRUE(std::ranges::equal(found, expected)) << seed << ' ' << round;
    }
  }
}

TEST_F(Recognition, AReplacedMachineInheritsItsPortsAddress) {
  configure(slot);
  EXPECT_EQ(acquire_on(a, port("swp7")), ip("10.0.1.7"));
  wait_out_the_probe(b.discover().via(relay).with(82, port("swp7")).frame());
  EXPECT_EQ(acquire_on(b, port("swp7")), ip("10.0.1.7"));
  EXPECT_EQ(server.row(ip("10.0.1.7")).value().mac, b.mac);
  EXPECT_EQ(a.renew().type(), Type4::nak);
  EXPECT_EQ(acquire_on(a, port("swp7", "leaf-2")), ip("10.0.1.100"));
}

TEST_F(Recognition, Rule43APortsAddressIsRenewedWithoutOption82AlsoAfterARestart) {
  configure(slot);
  acquire_on(a, port("swp7"));
  EXPECT_EQ(a.renew().yiaddr(), ip("10.0.1.7"));
  server.restart();
  EXPECT_EQ(a.renew().yiaddr(), ip("10.0.1.7"));
}

TEST_F(Recognition, AMachineThatMovesToAnotherPortRenewsAsAStranger) {
  configure(slot + "lease-time = 77");
  acquire_on(a, port("swp7"));
  EXPECT_EQ(acquire_on(a, port("swp8")), ip("10.0.1.100"));
  const Reply4 ack = a.renew();
  EXPECT_EQ(ack.yiaddr(), ip("10.0.1.100"));
  EXPECT_EQ(ack.number(51), 600U);
}

TEST_F(Recognition, AMachineThatMovesToAnotherLinkRenewsAsAStranger) {
  configure(slot + "lease-time = 77");
  acquire_on(a, port("swp7"));
  a.relay = {};
  a.options = {{82, port("swp8")}};
  EXPECT_EQ(a.acquire(), at(100));
  a.options.clear();
  EXPECT_EQ(a.renew().number(51), 600U);
}

TEST_F(Recognition, AnInterfaceIdReservesAnIpv6AddressForWhoeverIsOnIt) {
  configure(named("slot", "interface-id = { hex = '01000000' }\naddress = 'fd00:1::7'"));
  for (const uint32_t number : {1U, 2U}) {
    Client6 client(server, number);
    client.relay = Relay6{.link = ip("fd00:1::1"), .options = {{18, hex("01000000")}}};
    wait_out_the_probe(client.message(Type6::solicit).frame());
    EXPECT_EQ(client.acquire(), ip("fd00:1::7"));
  }
}

TEST_F(Recognition, AMacOnAnotherPortDoesNotTakeOverBecauseItsHostListsAClientId) {
  const auto with_board = [&](Mac mac) {
    configure(
        named("node", "mac = '" + to_string(mac) + "'\nclient-id = '01:07'\naddress = '10.0.1.7'"));
  };
  with_board(a.mac);
  acquire_on(a, port("swp1"));
  with_board(b.mac);
  wait_out_the_probe(b.discover().via(relay).with(82, port("swp9")).frame());
  EXPECT_EQ(server.events_for(ip("10.0.1.7")), Events{Event::granted});
  wait_out_the_probe(b.discover().via(relay).with(82, port("swp1")).frame());
  EXPECT_EQ(server.events_for(ip("10.0.1.7")), (Events{Event::granted, Event::revoked}));
}

TEST_F(Recognition, ANewDuidWithNoMacWaitsForTheOldOnesSilence) {
  const auto board = [&](uint8_t number) {
    const Buffer duid{0, 2, 0, 0, 0, 9, number};
    configure(named("node", "duid = '" + to_hex(duid) + "'\naddress = 'fd00:1::7'"));
    Client6 client(server, number, duid);
    client.relay = Relay6{.link = ip("fd00:1::1")};
    return client;
  };
  EXPECT_EQ(board(1).acquire(), ip("fd00:1::7"));
  Client6 next = board(2);
  server.advance(10);
  EXPECT_NE(next.acquire(), ip("fd00:1::7"));
  server.advance(10);
  wait_out_the_probe(next.message(Type6::solicit, {ia_na(1)}).frame());
  EXPECT_EQ(next.acquire(), ip("fd00:1::7"));
}

TEST_F(Recognition, AClassOfAPortOutlastsABondsFailoverAndAnExpiry) {
  configure(client_class("c", "circuit-id = 'swp1'", "lease-time = 77") +
            named("bond", "macs = ['" + to_string(a.mac) + "', '" + to_string(b.mac) + "']"));
  b.address = acquire_on(a, port("swp1"));
  for (const Seconds wait : {1, 1, 100, 1}) {
    server.advance(wait);
    EXPECT_EQ(b.renew().number(51), 77U) << wait;
    server.restart();
  }
}

TEST_F(Recognition, ARouterOfAHostsOwnCannotBeReserved) {
  configure(host(1, "options.routers = '10.0.0.9'"));
  EXPECT_THROW(configure(host(1, "options.routers = '10.0.0.9'") + host(2, "address = '10.0.0.9'")),
               server::ChangeRejected);
  EXPECT_THROW(
      server.change_hosts({.put = {R"({"name": "b", "duid": "01:02:03", "address": "10.0.0.9"})"}}),
      server::ChangeRejected);
}

TEST_F(Recognition, AMacBeatsAUuidWhichBeatsAPort) {
  configure(slot +
            named("node", "uuid = '00112233445566778899aabbccddeeff'\naddress = '10.0.1.8'") +
            host(2, "address = '10.0.1.9'"));
  a.options = b.options = firmware4(7);
  EXPECT_EQ(ask(a.discover().via(relay).with(82, port("swp7"))).yiaddr(), ip("10.0.1.8"));
  EXPECT_EQ(ask(b.discover().via(relay).with(82, port("swp7"))).yiaddr(), ip("10.0.1.9"));
}

TEST_F(Recognition, AUuidHoldsFromFirmwareToTheSystemWhichSendsNone) {
  configure(by_uuid);
  for (const Buffer& uuid : {swapped_uuid, plain_uuid}) {
    a.options = firmware4(7, "PXEClient", uuid);
    EXPECT_EQ(a.acquire(), at(7));
  }
  a.options = {{61, hex("ff0000000100030001525400000001")}};
  EXPECT_EQ(a.acquire(), at(7));
  EXPECT_EQ(a.renew().yiaddr(), at(7));
  EXPECT_EQ(b.acquire(), at(100));
}

TEST_F(Recognition, AUuidHoldsOverIpv6InBothByteOrders) {
  configure(by_uuid);
  EXPECT_EQ(acquire6(join({be16(4), swapped_uuid})), ip("fd00::7"));
  EXPECT_EQ(acquire6(join({be16(4), plain_uuid}), 2), ip("fd00::7"));
  EXPECT_EQ(acquire6(duid_uuid(9), 3), ip("fd00::7"));
}

TEST_F(Recognition, FirmwareWithAnotherUuidIsNotTheHostThatItsNicWasIn) {
  configure(by_uuid);
  a.options = firmware4(7);
  a.acquire();
  a.options = firmware4(7, "PXEClient", Buffer(16, 9));
  EXPECT_EQ(a.acquire(), at(100));
  a.options.clear();
  EXPECT_EQ(a.acquire(), at(100));
}

TEST_F(Recognition, ADuidReservesAnAddressWhateverTheMac) {
  configure(named("node", "duid = '00:02:00:00:ab:11:01'\naddress = 'fd00::7'"));
  EXPECT_NE(acquire6(hex("00020000ab1102"), 1, 3), ip("fd00::7"));
  for (const uint32_t number : {1U, 2U})
    EXPECT_EQ(acquire6(hex("00020000ab1101"), 1, number), ip("fd00::7"));
}

TEST_F(Recognition, EveryStageAndIaidGetsTheOneAddressOfItsMac) {
  server.apply(subnet("fd00::/64") + host(1, "address = 'fd00::7'"));
  EXPECT_EQ(acquire6(duid_uuid(1), 1), ip("fd00::7"));
  EXPECT_EQ(acquire6(duid_uuid(1), 2), ip("fd00::7"));
  EXPECT_EQ(acquire6(duid_uuid(2), 3), ip("fd00::7"));
}

TEST_F(Recognition, UnderStrictIdentityEachStageGetsOneAddressOfTheHostsPrefix) {
  server.apply(subnet("fd00::/64", "identify-by = 'client-id'") +
               host(1, "address = 'fd00::50/126'"));
  const Addresses stages{acquire6(duid_uuid(1), 1), acquire6(duid_uuid(1), 2),
                         acquire6(duid_uuid(2)), acquire6(duid_uuid(3))};
  EXPECT_THAT(stages, testing::UnorderedElementsAre(ip("fd00::50"), ip("fd00::51"), ip("fd00::52"),
                                                    ip("fd00::53")));
  EXPECT_EQ(acquire6(duid_uuid(2)), stages[2]);
  EXPECT_THAT(stages, testing::Contains(acquire6(duid_uuid(4))));  // a later boot is not locked out
}

TEST_F(Recognition, AKnownHostProvisionsOnThePoolAndThenMovesToItsStaticAddress) {
  const std::string links = direct("known-only = true") + links6("known-only = true");
  server.apply(links + host(1, ""));
  a.options = firmware4(7);
  EXPECT_EQ(a.acquire(), at(100));
  a.options.clear();
  EXPECT_EQ(a.acquire(), at(100));
  const Address pooled = acquire6(duid_uuid(1));
  EXPECT_EQ(acquire6(duid_uuid(2), 2), pooled);
  EXPECT_EQ(silence(b.discover()), Drop::not_known);

  server.apply(links + host(1, "addresses = ['10.0.0.7', 'fd00::7']"));
  EXPECT_EQ(a.acquire(), at(7));
  EXPECT_EQ(acquire6(duid_uuid(1)), ip("fd00::7"));
}

TEST(BootConfiguration, EachMistakeIsNamed) {
  const std::string uuid = "uuid = '00112233445566778899aabbccddeeff'";
  const std::pair<std::string, std::string> cases[] = {
      {"[boot.disk]\nbios = 'a'", "built in"},
      {"[boot]\nbios = 'a'", "[boot.default]"},
      {"[boot.a]\nbios = '{ip}'", "unknown placeholder"},
      {"[boot.a]\nbios = '" + std::string(256, 'a') + "'", "255 bytes"},
      {"[boot.a]\nbios = 'a'\narch = { 0 = 'b' }", "second file"},
      {"[boot.a]\narch = { 65536 = 'b' }", "65535"},
      {"[boot.a]\nserver = ['10.0.0.2', '10.0.0.3']", "second server"},
      {host(1, "boot = 'x'"), "no boot profile"},
      {direct("boot = 'x'"), "no boot profile"},
      {client_class("c", "arch = 7", "boot = 'x'"), "no boot profile"},
      {client_class("c", ""), "conditions"},
      {client_class("c", "vendor-class = []"), "lists nothing"},
      {client_class("c", "vendor = 'x'"), "vendor"},
      {client_class("c", "mac-prefix = '01020304050607'"), "longer than a MAC"},
      {client_class("c", "arch = 7") + client_class("c", "arch = 9"), "already a class"},
      {pool("10.0.1.50", "classes = 'x'"), "no class"},
      {direct("proxy = true"), "has pools"},
      {subnet("fd00::/64", "proxy = true"), "only for IPv4"},
      {subnet("fd00::/64", "default-route = true"), "router-advertisements = true"},
      {direct("router-advertisements = true"), "only for IPv6"},
      {named("n", ""), "matches no machine"},
      {named("n", "uuid = '0011'"), "not a UUID"},
      {named("n", "uuid = '" + std::string(32, '0') + "'"),
       "a placeholder that many machines send"},
      {named("first", uuid) + named("n", uuid), "first"},
      {named("first", "circuit-id = 'p'") + named("n", "circuit-id = 'p'"), "first"},
      {host(1, "address = 'fd00::/119'"), "at most 256"},
      {host(1, "address = 'ff02::/126'"), "not a unicast"},
      {host(1, "addresses = ['fd00::51', 'fd00::50/126']"), "twice"}};
  for (const auto& [error, words] : cases) {
    EXPECT_THAT(
        config::parse_config("[[port]]\ninterface = 'eth0'\n" + relayed() + error, "f").errors,
        ElementsAre(testing::HasSubstr(words)))
        << error;
  }
}

}  // namespace
}  // namespace leasehold::test

// What the server remembers of its decisions, and whom it lists as refused.

#include "control/server/decisions/decision_memory.h"
#include "control/services/decisions/request_lines.h"
#include "tests/dataplane/boot_fixture.h"

namespace leasehold::test {
namespace {

using server::Refused;
using Kinds = std::vector<Refused::Kind>;
constexpr auto refused = Refused::Kind::refused, no_boot_file = Refused::Kind::no_boot_file,
               wrong_rack = Refused::Kind::wrong_rack;

const std::string site = profiles + direct("probe = false") + relayed("probe = false") +
                         subnet("10.0.2.0/24", "known-only = true") +
                         pool("10.0.2.100-10.0.2.199") + links6("probe = false");

Option4 on_port(const std::string& name) { return {82, tlv(1, text(name))}; }

std::string said(const server::SharedDecision& decision, DecisionText which) {
  return std::string(text_of(decision->text(which)));
}

class Decisions : public testing::Test {
 protected:
  server::DecisionMemory& memory() { return server.get().decisions(); }
  server::LastDecisions last_of(uint32_t number) {
    return memory().of_machine(machine(number).bits());
  }
  std::vector<Refused> entries() { return memory().refused(server.clock().wall_ms()); }
  Kinds kinds() {
    Kinds all;
    for (const Refused& entry : entries()) all.push_back(entry.kind);
    return all;
  }
  Client4 behind(const char* relay, uint32_t number, std::vector<Option4> options = {}) {
    Client4 client(server, number);
    client.relay = ip(relay);
    client.options = std::move(options);
    return client;
  }
  // Control does not get to the queue meanwhile.
  void flood(const char* relay, uint32_t first, uint32_t count) {
    std::vector<Buffer> frames;
    for (uint32_t number = first; number != first + count; ++number)
      frames.push_back(behind(relay, number).discover().frame());
    server.deliver_burst(frames);
  }

  TestServer server{site, {.lends_buffers = true}};
};

TEST_F(Decisions, EachOfABurstKeepsItsOwnPortAndFileThoughRepliesOverwriteRequests) {
  std::vector<Buffer> frames;
  for (uint32_t number = 1; number <= max_burst; ++number) {
    frames.push_back(behind("10.0.1.1", number, firmware4(7))
                         .discover()
                         .with(77, text("iPXE"))
                         .with(82, on_port("swp" + std::to_string(number)).value)
                         .frame());
  }
  server.deliver_burst(frames);
  const std::vector<Buffer> replies = server.take_replies();
  ASSERT_EQ(replies.size(), max_burst);
  for (uint32_t number = 1; number <= max_burst; ++number) {
    const Reply4 reply(replies[number - 1]);
    const auto decision = last_of(number).boot;
    EXPECT_EQ(decision->given.address, reply.yiaddr());
    EXPECT_EQ(said(decision, DecisionText::boot_file), file_of(reply));
    EXPECT_EQ(said(decision, DecisionText::circuit_id), "swp" + std::to_string(number));
  }
  EXPECT_THAT(kinds(), IsEmpty());
}

TEST_F(Decisions, AFileThatIsTooLongForItsFieldIsRememberedToo) {
  const std::string name(200, 'x');
  server.apply("[boot.default]\nuefi-x64 = '" + name + "'\n" + relayed("probe = false"));
  behind("10.0.1.1", 1, firmware4(7)).acquire();
  EXPECT_EQ(said(last_of(1).boot, DecisionText::boot_file), name);
}

TEST_F(Decisions, TheLastBootOutlastsTheSystemsRequests) {
  Client6 client(server, 1);
  client.relay = Relay6{.link = ip("fd00:1::1"), .options = {{18, text("swp1")}}};
  ask(server, client.message(Type6::solicit)
                  .with(16, join({be32(343), be16(9), text("PXEClient")}))
                  .with(61, be16(7)));
  const Address address = client.acquire();
  const auto [request, boot] = last_of(1);
  EXPECT_EQ(request->stage, Stage::system);
  EXPECT_EQ(request->given.address, address);
  EXPECT_EQ(services::request_lines(*boot),
            "Solicit from " + to_string(client.mac) + " via fd00:1::1 circuit-id swp1\n" +
                "Advertise on " + to_string(address) + " to " + to_string(client.mac) +
                " via fd00:1::1 boot-file tftp://[fd00::1]/snponly.efi");
}

TEST_F(Decisions, ARefusalIsCountedUntilTheMachineIsServed) {
  Client4 stranger = behind("10.0.2.1", 1, {on_port("swp1")});
  const int64_t first = server.clock().wall_ms();
  for (int tries = 0; tries < 3; ++tries, server.advance(4)) silence(server, stranger.discover());
  const Refused entry = entries().at(0);
  EXPECT_EQ(std::tuple(entry.kind, entry.count, entry.first_seen_ms, entry.latest->reason),
            std::tuple(refused, uint64_t{3}, first, Drop::not_known));
  EXPECT_EQ(last_of(1).request, entry.latest);
  server.apply(site + host(1, "addresses = ['10.0.2.9']"));
  stranger.acquire();
  EXPECT_THAT(kinds(), IsEmpty());
}

TEST_F(Decisions, ANakIsARefusalAndChoosingAnotherServerIsNone) {
  Client4 client = behind("10.0.1.1", 1);
  silence(server, client.selecting(ask(server, client.discover())).without(54).with(54, at(66)));
  EXPECT_EQ(last_of(1).request->reason, Drop::other_server);
  Client6 client6(server, 2);
  silence(server, client6.message_to(duid_uuid(9), Type6::request, client6.ias));
  EXPECT_EQ(last_of(2).request->reason, Drop::other_server);
  EXPECT_THAT(kinds(), IsEmpty());
  ask(server, client.init_reboot(at(150)));
  EXPECT_EQ(entries().at(0).latest->explanation(),
            "It may not have 10.0.0.150, which it asks for.");
}

TEST_F(Decisions, ARelayWithNoSubnetIsOneEntryUntilItHasOne) {
  flood("10.0.7.1", 1, 50);
  ASSERT_EQ(entries().size(), 1U);
  EXPECT_EQ(entries()[0].count, 50U);
  EXPECT_EQ(last_of(7).request->explanation(), "No subnet covers the relay's address 10.0.7.1.");
  server.apply(site + subnet("10.0.7.0/24", "probe = false") + pool("10.0.7.9"));
  behind("10.0.7.1", 99).acquire();
  EXPECT_THAT(kinds(), IsEmpty());
}

TEST_F(Decisions, TheAddressThatNoSubnetCoversIsNamedWhoeverHasIt) {
  Request4 inform = Machine4(1).message(Type4::inform).unicast(ip("10.0.7.9"));
  inform.ciaddr = ip("10.0.7.9");
  silence(server, inform);
  EXPECT_EQ(last_of(1).request->explanation(), "No subnet covers the client's address 10.0.7.9.");
  Dhcp6 solicit = Client6(server, 2).message(Type6::solicit).via({});
  solicit.headers.from.address = ip("fd00:7::1");
  silence(server, solicit);
  EXPECT_EQ(last_of(2).request->explanation(), "No subnet covers the relay's address fd00:7::1.");
}

TEST_F(Decisions, OnlyAFileOrTheProfileDiskSettlesTheLackOfOne) {
  for (const std::string remedy : {"boot = 'default'", "boot = 'disk'"}) {
    server.apply(site + host(1, "boot = 'rescue'"));
    behind("10.0.1.1", 1, firmware4(11)).acquire();
    behind("10.0.1.1", 1).acquire();
    ASSERT_EQ(kinds(), Kinds{no_boot_file});
    EXPECT_EQ(entries()[0].latest->explanation(),
              "The boot profile rescue has no file for uefi-arm64.");
    server.apply(site + host(1, remedy));
    behind("10.0.1.1", 1, firmware4(11)).acquire();
    EXPECT_THAT(kinds(), IsEmpty()) << remedy;
    server.advance(1);
  }
}

TEST_F(Decisions, AHostOnALinkWithoutItsReservationIsInTheWrongRack) {
  server.apply(site + host(1, "addresses = ['10.0.2.9']") + host(2, ""));
  behind("10.0.1.1", 1).acquire();
  behind("10.0.1.1", 2).acquire();
  Client6(server, 1).acquire();
  ASSERT_EQ(kinds(), Kinds{wrong_rack});
  EXPECT_EQ(entries()[0].latest->family, Family::v4);
  behind("10.0.2.1", 1).acquire();
  EXPECT_THAT(kinds(), IsEmpty());
}

TEST_F(Decisions, SoIsOneOnAnotherPortWhateverItsUnicastRenewalsLack) {
  server.apply(site + host(1, "addresses = ['10.0.1.9']\ncircuit-id = 'swp1'"));
  Client4 moved = behind("10.0.1.1", 1, {on_port("swp2")});
  moved.acquire();
  moved.options.clear();
  moved.renew();
  EXPECT_EQ(kinds(), Kinds{wrong_rack});
  behind("10.0.1.1", 1, {on_port("swp1")}).acquire();
  EXPECT_THAT(kinds(), IsEmpty());
}

TEST_F(Decisions, AFloodNeitherPushesOutNorDrownsOutWhatMatters) {
  server.apply(site + host(1, "addresses = ['10.0.2.9']"));
  silence(server, behind("10.0.7.1", 2).discover());
  for (int tries = 0; tries < 2; ++tries) silence(server, behind("10.0.2.1", 3).discover());
  constexpr uint32_t wave = 5000;
  for (uint32_t number = 1; number <= 3; ++number) {
    memory().collect();
    flood("10.0.2.1", number * wave, wave);
  }
  behind("10.0.2.1", 1).acquire();
  ask(server, behind("10.0.1.1", 4).init_reboot(at(150)));

  EXPECT_GT(memory().missed(), 0U);
  for (const uint32_t number : {1, 2, 3, 4}) EXPECT_NE(last_of(number).request, nullptr) << number;
  EXPECT_EQ(last_of(wave).request, nullptr);
  const std::vector<Refused> all = entries();
  EXPECT_EQ(all.size(), server::RefusedList::limits.newcomers + 3);
  EXPECT_EQ(all.front().latest->mac, machine(4));
  EXPECT_EQ(all.back().latest->mac, machine(2));
}

TEST_F(Decisions, ALastingFloodLeavesOutOnlyStrangersThatAreServed) {
  server.apply(site + host(1, "addresses = ['10.0.1.9']"));
  behind("10.0.1.1", 2).acquire();
  flood("10.0.2.1", 5000, 5000);
  memory().collect();
  for (const uint32_t number : {1, 3}) behind("10.0.1.1", number).acquire();
  ask(server, behind("10.0.1.1", 2).discover());
  flood("10.0.2.1", 10'000, 5000);
  memory().collect();
  EXPECT_NE(last_of(1).request, nullptr);
  EXPECT_EQ(last_of(2).request->request, static_cast<uint8_t>(Type4::discover));
  EXPECT_EQ(last_of(3).request, nullptr);
  behind("10.0.1.1", 3).acquire();
  EXPECT_NE(last_of(3).request, nullptr);
}

TEST_F(Decisions, TheLogIsToldOfEachRequestOrThatItWasMissed) {
  flood("10.0.2.1", 1, 10);
  memory().keep_for_log(true);
  flood("10.0.2.1", 100, 6000);
  memory().collect();
  const auto [decisions, missed] = memory().take_unlogged();
  EXPECT_GT(missed, 0U);
  EXPECT_EQ(decisions.size() + missed, 6000U);
  EXPECT_EQ(services::request_lines(*decisions.at(0)),
            "DHCPDISCOVER from " + to_string(machine(100)) + " via 10.0.2.1: not-known");
}

}  // namespace
}  // namespace leasehold::test

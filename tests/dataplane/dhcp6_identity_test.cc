// One machine, one address, whatever DUID and IAID each of its boot stages invents.

#include "tests/dataplane/dhcp6_fixture.h"

namespace leasehold::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class Identity6 : public Dhcp6Test {
 protected:
  // A boot stage of machine `a`.
  Client6 stage(uint8_t duid, uint32_t iaid) {
    Client6 client(server, 1, duid_uuid(duid));
    client.ias = {ia_na(iaid)};
    return client;
  }

  void reserve_for_a() {
    server.apply(links6() +
                 "[[host]]\nname = 'a'\nmacs = ['52:54:00:00:00:01', '52:54:00:00:00:09']\n"
                 "addresses = ['fd00::10', 'fd00:1::10']");
  }

  static std::vector<Ia6> many_ias(uint32_t count) {
    std::vector<Ia6> ias;
    for (uint32_t iaid = 1; iaid <= count; ++iaid) ias.push_back(ia_na(iaid));
    return ias;
  }

  const Relay6 blind{.link = rack.link, .peer = ip("fe80::1234")};
  const Relay6 reporting{rack.link, blind.peer, {{79, join({be16(1), wire(a.mac)})}}};
};

TEST_F(Identity6, EveryStageGetsTheReservedAddressWithNoRelease) {
  reserve_for_a();
  for (Client6 each : {stage(1, 1), stage(1, 2), stage(2, 3)})
    EXPECT_EQ(each.acquire(), ip("fd00::10"));
}

TEST_F(Identity6, EveryStageGetsOnePoolAddressAcrossRestarts) {
  const Address address = stage(1, 1).acquire();
  for (Client6 each : {stage(1, 2), stage(2, 3), a}) {
    server.restart(TestServer::Stop::crash);
    EXPECT_EQ(each.acquire(), address);
    EXPECT_EQ(server.row(address)->attribute(Attribute::duid), each.duid);
  }
  EXPECT_THAT(server.leased(), ElementsAre(address));
}

TEST_F(Identity6, ReservationIsFoundBehindARelayByEachWitnessOfTheMac) {
  reserve_for_a();
  for (const auto& [relay, duid] :
       {std::pair(reporting, duid_ll(b.mac)), std::pair(rack, duid_ll(b.mac)),
        std::pair(blind, duid_ll(a.mac)), std::pair(blind, duid_llt(a.mac))}) {
    Client6 client(server, 1, duid);
    client.relay = relay;
    EXPECT_EQ(client.acquire(), ip("fd00:1::10"));
  }
}

TEST_F(Identity6, Option79ThatNamesNoMachineYieldsToTheNextWitness) {
  reserve_for_a();
  for (const Mac nobody : {Mac(), broadcast_mac}) {
    a.relay = {.link = rack.link, .options = {{79, join({be16(1), wire(nobody)})}}};
    EXPECT_EQ(a.acquire(), ip("fd00:1::10"));
  }
}

TEST_F(Identity6, WithNoWitnessOfTheMacEachDuidAndIaidIsAClient) {
  for (Client6 each : {stage(1, 1), stage(1, 2), stage(2, 1), stage(1, 1)}) {
    each.relay = blind;
    each.acquire();
    EXPECT_EQ(each.send(renew).lease().valid, 600U);
  }
  EXPECT_EQ(server.leased().size(), 3U);
}

// Of a rack's two relays, only one may add option 79.
TEST_F(Identity6, RenewalThatShowsNoMacStaysTheMachines) {
  reserve_for_a();
  Client6 client = stage(1, 1);
  client.relay = reporting;
  const Address address = client.acquire();
  server.advance(300);
  client.relay = blind;
  EXPECT_EQ(client.send(renew).lease().valid, 600U);
  EXPECT_EQ(server.row(address)->mac, a.mac);
  EXPECT_THAT(server.events_for(address), ElementsAre(Event::granted, Event::renewed));
}

TEST_F(Identity6, EarlierStageCanNeitherRenewNorFreeWhatALaterOneTookOver) {
  Client6 firmware = stage(1, 1);
  const Address address = firmware.acquire();
  a.acquire();
  for (const Type6 late : {renew, rebind, release, decline})
    EXPECT_TRUE(is_empty_with(firmware.send(late).ia(), Status6::no_binding));
  EXPECT_EQ(a.send(renew).lease().address, address);
}

TEST_F(Identity6, SolicitAloneTakesNothingOver) {
  const Address address = a.acquire();
  EXPECT_EQ(stage(2, 2).send(solicit).lease().address, address);
  EXPECT_EQ(a.send(renew).lease().address, address);
}

TEST_F(Identity6, UefisTwoIasShareALeaseThatEndsWithTheLast) {
  Client6 plain = stage(1, 1);
  Client6 pxe = stage(1, 2);
  const Address address = plain.send(solicit).lease().address;
  EXPECT_EQ(pxe.acquire(), address);
  EXPECT_EQ(plain.acquire(), address);
  server.restart();

  plain.send(release);
  plain.send(release);
  EXPECT_THAT(server.leased(), ElementsAre(address));
  pxe.send(release);
  EXPECT_THAT(server.leased(), IsEmpty());
}

TEST_F(Identity6, ClonedDuidsAreToldApartByMac) {
  a.duid = b.duid = duid_uuid(0);
  const Address address = a.acquire();
  EXPECT_NE(b.acquire(), address);
  answer(b.message(release, a.ias));
  EXPECT_EQ(a.send(renew).lease().address, address);
  EXPECT_EQ(server.leased().size(), 2U);
}

TEST_F(Identity6, ReservedAddressMovesBetweenTheMacsOfItsHost) {
  reserve_for_a();
  a.acquire();
  EXPECT_EQ(Client6(server, 9).acquire(), ip("fd00::10"));
  a.send(release);
  EXPECT_EQ(server.row(ip("fd00::10"))->state, State::active);
  EXPECT_EQ(server.row(ip("fd00::10"))->mac, machine(9));
}

TEST_F(Identity6, Rule72IdentifyByClientIdKeysByDuidAndIaid) {
  server.apply(links6("identify-by = 'client-id'"));
  const Address address = stage(1, 1).acquire();
  EXPECT_NE(stage(1, 2).acquire(), address);
  EXPECT_NE(stage(2, 1).acquire(), address);
  EXPECT_EQ(Client6(server, 2, duid_uuid(1)).acquire(), address);
  EXPECT_EQ(server.leased().size(), 3U);
}

TEST_F(Identity6, IasOfOneMessageKeepDistinctAddressesInAnyOrder) {
  a.ias = many_ias(3);
  const auto first = a.acquire_reply().ias();
  a.ias = {ia_na(4), ia_na(3), ia_na(2), ia_na(1)};
  const auto second = a.acquire_reply().ias();
  for (size_t at = 0; at < 3; ++at)
    EXPECT_EQ(first.at(at).leases.at(0).address, second.at(3 - at).leases.at(0).address);
  EXPECT_EQ(server.leased().size(), 4U);
}

TEST_F(Identity6, IaKeepsItsReservedAddressWhenANewIaPrecedesIt) {
  reserve_for_a();
  a.acquire();
  a.ias.insert(a.ias.begin(), ia_na(2));
  const auto ias = a.acquire_reply().ias();
  EXPECT_TRUE(in_own_pool(ias.at(0).leases.at(0).address));
  EXPECT_EQ(ias.at(1).leases.at(0).address, ip("fd00::10"));
  server.advance(300);
  for (const Ia6& ia : a.send(renew).ias()) EXPECT_EQ(ia.leases.at(0).valid, 600U);
}

TEST_F(Identity6, OneMacHoldsAtMostEightAddresses) {
  for (uint8_t duid = 1; duid <= 3; ++duid) {
    const auto ias = answer(stage(duid, 1).message(request, many_ias(16))).ias();
    EXPECT_EQ(std::ranges::count(ias, Status6::no_addresses, &Ia6::status), 8);
    EXPECT_EQ(server.leased().size(), 8U);
  }
  EXPECT_EQ(dropped(a.message(request, many_ias(17))), Drop::too_many_ias);
}

}  // namespace
}  // namespace leasehold::test

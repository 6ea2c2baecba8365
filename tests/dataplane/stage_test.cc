// The boot stage that events report.

#include "tests/dataplane/boot_fixture.h"

namespace leasehold::test {
namespace {

std::string both_families(const std::string& lease_time) {
  const std::string keys = "\nprobe = false\nlease-time = '" + lease_time + "'\n";
  return "[[subnet]]\ncidr = '10.0.0.0/24'" + keys + "pool = [{range = '10.0.0.9'}]\n" +
         "[[subnet]]\ncidr = 'fd00::/64'" + keys + "pool = [{range = 'fd00::9'}]\n";
}

std::vector<Stage> stages_in(const TestServer& server) {
  std::vector<Stage> stages;
  for (const Record& event : server.events()) {
    if (event.stage != Stage::unknown) stages.push_back(event.stage);
  }
  return stages;
}

// Of a Request that has these options in this order.
Stage stage_of_request(const std::vector<uint16_t>& order, const std::vector<uint16_t>& asks_for) {
  TestServer server(both_families("1h"));
  Buffer codes;
  for (const uint16_t code : asks_for) codes = join({codes, be16(code)});
  Dhcp6 request = Client6(server, 1, duid_uuid(7))
                      .message(Type6::request)
                      .with(option6::elapsed_time, {0, 0})
                      .with(option6::option_request, codes);
  std::ranges::sort(request.options, {},
                    [&](const Option6& option) { return std::ranges::find(order, option.code); });
  EXPECT_EQ(ask(server, request).lease().address, ip("fd00::9"));
  return stages_in(server).at(0);
}

TEST(Stages, TheIpStackOfUefiIsFirmware) {
  EXPECT_EQ(stage_of_request({1, 8, 2, 3, 6}, {23}), Stage::pxe);
}

TEST(Stages, AnOperatingSystemMayAskForNameServersAlone) {
  EXPECT_EQ(stage_of_request({1, 2, 6, 8, 3}, {23}), Stage::system) << "dhclient";
  EXPECT_EQ(stage_of_request({1, 2, 3, 6, 8}, {23}), Stage::system) << "dhcpcd";
  EXPECT_EQ(stage_of_request({2, 3, 6, 1, 8}, {23}), Stage::system) << "systemd-networkd";
  EXPECT_EQ(stage_of_request({1, 8, 2, 3, 6}, {23, 24}), Stage::system);
}

// Neither OVMF nor dhclient sends a client-id, so nothing else tells the two apart.
TEST(Stages, EachChangeOfStageIsAnEventThoughTheEndStays) {
  for (const std::string lease_time : {"1h", "infinite"}) {
    TestServer server(both_families(lease_time));
    Client4 firmware(server, 1), installed(server, 1);
    firmware.options = firmware4(7);
    for (Client4* client : {&firmware, &firmware, &installed, &installed, &firmware})
      client->acquire();
    EXPECT_THAT(stages_in(server), ElementsAre(Stage::pxe, Stage::system, Stage::pxe))
        << lease_time;
    server.restart();
    firmware.acquire();
    installed.acquire();
    EXPECT_THAT(stages_in(server),
                ElementsAre(Stage::pxe, Stage::system, Stage::pxe, Stage::system))
        << lease_time;
  }
}

TEST(Stages, SoItIsUnderOneDuidAndIaid) {
  TestServer server(both_families("1h"));
  const Dhcp6 plain = Client6(server, 1).message(Type6::request);
  const Dhcp6 ipxe_request = plain.with(option6::user_class, join({be16(4), text("iPXE")}));
  for (const Dhcp6* request : {&ipxe_request, &ipxe_request, &plain, &plain}) ask(server, *request);
  EXPECT_THAT(stages_in(server), ElementsAre(Stage::ipxe, Stage::system));
}

// Else nothing would tell that the one boot has begun.
TEST(Stages, EachAckIsAnEventWhileAHostBootsOnce) {
  for (const std::string lease_time : {"1h", "infinite"}) {
    TestServer server(both_families(lease_time) + "[boot.installer]\nbios = 'install.0'\n" +
                      "[[host]]\nname = 'node'\nmac = '" + to_string(machine(1)) + "'\n");
    Client4 firmware(server, 1);
    firmware.options = firmware4(0);
    const Dhcp6 ipxe_request = Client6(server, 1)
                                   .message(Type6::request)
                                   .with(option6::user_class, join({be16(4), text("iPXE")}));
    const auto boot = [&] {
      firmware.acquire();
      ask(server, ipxe_request);
    };
    boot();
    boot();
    EXPECT_THAT(stages_in(server), ElementsAre(Stage::pxe, Stage::ipxe)) << lease_time;
    server.get().switch_boot({.targets = {{.host = "node", .once = "installer"}}});
    boot();
    EXPECT_THAT(stages_in(server), ElementsAre(Stage::pxe, Stage::ipxe, Stage::pxe, Stage::ipxe))
        << lease_time;
  }
}

}  // namespace
}  // namespace leasehold::test

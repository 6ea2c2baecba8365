#include <gmock/gmock.h>

#include "control/services/boot_once/boot_once_service.h"
#include "tests/support/client4.h"

namespace leasehold::test {
namespace {

using services::BootOnceService;

std::string site_with(std::string_view subnet_keys, std::string_view host_keys) {
  return "[boot.installer]\nbios = 'install.0'\nipxe = 'http://boot/install'\n"
         "[boot.local]\nbios = 'local.0'\n"
         "[[subnet]]\ncidr = '10.0.0.0/24'\n" +
         std::string(subnet_keys) + "\n[[host]]\nname = 'node'\nmacs = ['" + to_string(machine(1)) +
         "', '" + to_string(machine(2)) + "']\n" + std::string(host_keys);
}

class BootOnce : public testing::Test {
 protected:
  explicit BootOnce(std::string_view subnet_keys = "boot = 'local'",
                    std::string_view host_keys = "address = '10.0.0.10'")
      : server(site_with(subnet_keys, host_keys)) {}

  void switch_to(server::BootChange::Target target) {
    target.host = "node";
    server.get().switch_boot({.targets = {std::move(target)}});
  }
  void step() {
    service->step();
    server.settle();
  }
  void restart(Seconds downtime = 0) {
    service.reset();
    server.restart(TestServer::Stop::crash, downtime);
    service.emplace(server.get());
    step();
  }

  // These return the boot file.
  std::string boot_as(std::string_view user_class) {
    const auto marked = [&](const Request4& request) {
      const Request4 pxe =
          request.with(option4::vendor_class, text("PXEClient:Arch:00000")).asking_for({67});
      return user_class.empty() ? pxe : pxe.with(option4::user_class, text(user_class));
    };
    const Reply4 offer = ask(server, marked(node.discover()));
    if (offer.has(option4::lease_time)) ask(server, marked(node.selecting(offer)));
    const Buffer file = offer.field(bootp::file, 128);
    return {file.begin(), std::ranges::find(file, 0)};
  }
  std::string firmware() { return boot_as(""); }
  std::string ipxe() { return boot_as("iPXE"); }

  static Buffer text(std::string_view words) { return {words.begin(), words.end()}; }
  bool is_pending() {
    step();
    return server.get().published()->snapshot.hosts->by_name("node")->switched.once != 0;
  }

  TestServer server;
  std::optional<BootOnceService> service{server.get()};
  Client4 node{server, 1};
};

TEST_F(BootOnce, LastsThroughFirmwareAndIpxeUntilTheInstallerAsks) {
  switch_to({.once = "installer"});
  EXPECT_EQ(firmware(), "install.0");
  EXPECT_TRUE(is_pending());
  EXPECT_EQ(ipxe(), "http://boot/install");
  EXPECT_TRUE(is_pending());
  node.acquire();
  EXPECT_FALSE(is_pending());
  EXPECT_EQ(firmware(), "local.0");
}

TEST_F(BootOnce, WaitsForABootThatComesAfterIt) {
  firmware();
  switch_to({.once = "installer"});
  node.acquire();
  for (int renewals = 0; renewals < 5; ++renewals) {
    server.advance(BootOnceService::silence_that_ends);
    node.renew();
    EXPECT_TRUE(is_pending());
  }
}

TEST_F(BootOnce, SurvivesARestartAtEveryStage) {
  switch_to({.lasting = "disk", .once = "installer"});
  restart();
  EXPECT_EQ(firmware(), "install.0");
  restart(BootOnceService::silence_that_ends + 1);
  EXPECT_EQ(ipxe(), "http://boot/install");
  node.acquire();
  restart();
  EXPECT_EQ(firmware(), "");
  restart();
  EXPECT_FALSE(is_pending());
}

TEST_F(BootOnce, EndsIfTheInstallerNeverAsks) {
  switch_to({.once = "installer"});
  firmware();
  server.advance(BootOnceService::silence_that_ends - 1);
  EXPECT_TRUE(is_pending());
  ipxe();
  server.advance(BootOnceService::silence_that_ends - 1);
  EXPECT_TRUE(is_pending());
  server.advance(1);
  EXPECT_FALSE(is_pending());
}

TEST_F(BootOnce, EndsIfTheInstallerAsksOnAnotherNic) {
  switch_to({.once = "installer"});
  firmware();
  Client4(server, 2).acquire();
  EXPECT_FALSE(is_pending());
}

TEST_F(BootOnce, SecondOneIsNotEndedByTheFirstBoot) {
  switch_to({.once = "installer"});
  firmware();
  step();
  switch_to({.lasting = "disk"});
  switch_to({.once = "installer"});
  node.acquire();
  EXPECT_TRUE(is_pending());
}

TEST_F(BootOnce, ProfileThatTheHostHasAnywayGivesWayToTheDisk) {
  switch_to({.once = "local"});
  EXPECT_EQ(firmware(), "local.0");
  node.acquire();
  step();
  EXPECT_EQ(firmware(), "");
}

class BootOnceOnASharedLink : public BootOnce {
 protected:
  BootOnceOnASharedLink()
      : BootOnce("link = 'a'\n[[subnet]]\ncidr = 'fd00::/64'\nlink = 'a'\nboot = 'installer'") {}
};

TEST_F(BootOnceOnASharedLink, ProfileOfTheOtherFamilyGivesWayToTheDisk) {
  switch_to({.once = "installer"});
  firmware();
  node.acquire();
  step();
  EXPECT_EQ(server.get().published()->snapshot.hosts->by_name("node")->boot, profile_id("disk"));
}

class BootOnceByProxy : public BootOnce {
 protected:
  BootOnceByProxy() : BootOnce("proxy = true\nboot = 'local'", "") {}
};

TEST_F(BootOnceByProxy, EndsWhenTheInstallerAsksTheOtherServer) {
  switch_to({.once = "installer"});
  server.send(node.discover().frame());
  EXPECT_TRUE(is_pending());
  firmware();
  EXPECT_TRUE(is_pending());
  server.advance(1);
  server.send(node.discover().frame());
  step();
  EXPECT_FALSE(is_pending());
}

}  // namespace
}  // namespace leasehold::test

#include <sys/socket.h>
#include <sys/un.h>

#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "base/descriptor.h"
#include "control/services/events/notifier.h"
#include "tests/dataplane/fixture4.h"
#include "tests/support/client6.h"

namespace leasehold::test {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using testing::EndsWith;
using testing::HasSubstr;
using testing::StartsWith;
using Texts = std::vector<std::string>;

const std::string six = subnet("fd00::/64") + pool("fd00::100-fd00::1ff") +
                        "[[subnet.pool]]\nprefix = 'fd10::/48'\ndelegated-length = 56\n";

// One consumer with its real sink, stepped by hand.
class RealSink : public testing::Test {
 protected:
  explicit RealSink(const std::string& key)
      : notify("[[notify]]\nname = 'it'\ntimeout = 1\n" + key + " = '" + target + "'\n") {
    apply(direct());
  }
  ~RealSink() override { fs::remove_all(directory); }

  void apply(const std::string& config) { server.apply(config + notify); }
  // Until it has everything or fails.
  bool catches_up() {
    services::Consumer& consumer = notifier.consumer("it");
    while (!consumer.is_caught_up()) {
      if (consumer.step() != 0ms) return false;
    }
    return true;
  }
  std::string last_error() { return to_json(notifier.status()[0])["last-error"]; }
  void outlive_the_journal() {
    for (int week = 0; week < 2; ++week) server.advance(StoreOptions().journal_age + 1);
  }

  const std::string directory = make_directory();
  const std::string target = directory + "/target";
  const std::string notify;
  TestServer server{direct()};
  services::Notifier notifier{server.get(), {.threads = false}};
  Client4 a{server, 1};
  Client4 b{server, 2};
  const std::string of_a = ' ' + to_string(a.mac) + ' ';
  const std::string of_b = ' ' + to_string(b.mac) + ' ';
};

class DnsmasqScript : public RealSink {
 protected:
  DnsmasqScript() : RealSink("dnsmasq-script") { write_script("echo \"$*\""); }
  ~DnsmasqScript() override { fs::remove(script); }

  // The directory may be on a file system that runs nothing.
  void write_script(const std::string& commands) {
    std::ofstream(script) << "#!/bin/sh\nexec >>" << directory << "/calls\n" << commands << '\n';
    fs::permissions(script, fs::perms::owner_all);
    if (!fs::exists(target)) fs::create_symlink(script, target);
  }
  Texts calls() {
    EXPECT_TRUE(catches_up());
    Texts lines;
    std::ifstream file(directory + "/calls");
    for (std::string line; std::getline(file, line);) lines.push_back(line);
    fs::remove(directory + "/calls");
    return lines;
  }

  const fs::path script = fs::temp_directory_path() / (fs::path(directory).filename() += ".sh");
};

TEST_F(DnsmasqScript, EachLeaseIsAddedOnceAndDeletedOnceHoweverItEnds) {
  a.acquire();
  b.acquire();
  server.advance(10);
  a.renew();
  b.decline();
  apply(subnet("10.0.0.0/24"));
  server.advance(700);
  EXPECT_THAT(calls(), ElementsAre("add" + of_a + "10.0.0.100", "add" + of_b + "10.0.0.101",
                                   "old" + of_a + "10.0.0.100", "del" + of_b + "10.0.0.101",
                                   "del" + of_a + "10.0.0.100"));
}

TEST_F(DnsmasqScript, Ipv6HasTheDuidWithTheMacBesideItAndNoPrefixes) {
  apply(six);
  write_script("echo $* $DNSMASQ_MAC $DNSMASQ_IAID $DNSMASQ_SERVER_DUID $DNSMASQ_TIME_REMAINING");
  Client6 client(server, 1);
  client.ias = {ia_na(7), ia_pd(8)};
  client.acquire_reply();
  ASSERT_EQ(server.leased().size(), 2U);
  EXPECT_THAT(calls(), ElementsAre("add " + to_hex(client.duid) + " fd00::100" + of_a + "7 " +
                                   to_hex(server_duid()) + " 600"));
}

TEST_F(DnsmasqScript, NameIsTheConfiguredOneOrAPlainLabelOrAbsent) {
  apply(direct("options = { domain-name = 'lab.example' }") + host(4, ""));
  write_script(R"(printf '%s\n' "$#|$4|$DNSMASQ_DOMAIN|$DNSMASQ_SUPPLIED_HOSTNAME")");
  uint32_t number = 0;
  for (const char* name : {"pc.other.example", "-rf", "a $(b)\nc", "mine"}) {
    Client4 client(server, ++number);
    client.options = {{12, text(name)}};
    client.acquire();
  }
  EXPECT_THAT(calls(), ElementsAre("4|pc|lab.example|pc.other.example", "3|||-rf",
                                   R"(3|||a $(b)\x0ac)", "4|node-4|lab.example|mine"));
}

TEST_F(DnsmasqScript, ExitStatusIsIgnoredButOneThatNeverFinishedIsRunAgain) {
  a.acquire();
  fs::remove(target);
  EXPECT_FALSE(catches_up());
  EXPECT_THAT(last_error(), HasSubstr("cannot run"));
  write_script("exec sleep 1000");
  EXPECT_FALSE(catches_up());
  EXPECT_THAT(last_error(), HasSubstr("timed out"));
  write_script("echo $1; exit 1");
  a.release();
  EXPECT_THAT(calls(), ElementsAre("add", "del"));
}

TEST_F(DnsmasqScript, AfterAGapLeasesAreOldAndEndedOnesDeleted) {
  apply(direct("lease-time = 'infinite'"));
  write_script("echo $1 $3 $DNSMASQ_LEASE_EXPIRES/$DNSMASQ_TIME_REMAINING");
  a.acquire();
  b.acquire();
  b.release();
  outlive_the_journal();
  EXPECT_THAT(calls(), ElementsAre("old 10.0.0.100 0/", StartsWith("del 10.0.0.101")));
}

class MaasSocket : public RealSink {
 protected:
  MaasSocket() : RealSink("maas-socket") { listen(); }

  void listen() {
    fs::remove(target);
    maas = Descriptor(socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    sockaddr_un address{.sun_family = AF_UNIX};
    target.copy(address.sun_path, sizeof address.sun_path - 1);
    ASSERT_EQ(bind(maas.get(), reinterpret_cast<sockaddr*>(&address), sizeof address), 0);
  }
  bool read_one() {
    std::array<char, 2048> text{};
    if (recv(maas.get(), text.data(), text.size() - 1, 0) <= 0) return false;
    datagrams.push_back(Json::parse(text.data()));
    return true;
  }
  // "commit MAC ADDRESS", since the last time.
  Texts heard() {
    EXPECT_TRUE(catches_up());
    Texts texts;
    while (read_one()) {
      const auto field = [&](const char* name) { return datagrams.back().value(name, ""); };
      texts.push_back(field("action") + ' ' + field("mac") + ' ' + field("ip"));
    }
    return texts;
  }

  Descriptor maas;
  std::vector<Json> datagrams;
};

TEST_F(MaasSocket, CommitAndExpiryHaveJustTheFieldsThatMaasTakes) {
  const Seconds start = server.now();
  a.options = {{12, text("node-1")}};
  a.acquire();
  heard();
  server.advance(601);
  heard();
  Json commit{{"action", "commit"},
              {"mac", to_string(a.mac)},
              {"ip_family", "ipv4"},
              {"ip", "10.0.0.100"},
              {"timestamp", start}};
  Json expiry = commit;
  commit.update({{"lease_time", 600}, {"hostname", "node-1"}});
  expiry.update({{"action", "expiry"}, {"timestamp", start + 601}});
  EXPECT_EQ(Json(datagrams).dump(), Json::array({commit, expiry}).dump());
}

TEST_F(MaasSocket, InfiniteLeaseFitsItsColumnAndAnOddNameIsLeftOut) {
  apply(direct("lease-time = 'infinite'"));
  a.options = {{12, text("a\"\xff")}};
  a.acquire();
  heard();
  EXPECT_EQ(datagrams.at(0)["lease_time"].get<int64_t>(), INT32_MAX);
  EXPECT_FALSE(datagrams.at(0).contains("hostname"));
}

TEST_F(MaasSocket, BacklogIsTheLastWordOnEachHolderInSecondsThatKeepTheOrder) {
  apply(direct("", 100));
  a.acquire();
  for (int turn = 0; turn < 5; ++turn) {
    server.advance(1);
    a.renew();
  }
  a.release();
  b.acquire();
  EXPECT_THAT(heard(),
              ElementsAre("release" + of_a + "10.0.0.100", "commit" + of_b + "10.0.0.100"));
  b.release();
  heard();
  for (size_t index = 0; index < 3; ++index)
    EXPECT_EQ(datagrams.at(index)["timestamp"].get<size_t>(), server.now() + index);
}

TEST_F(MaasSocket, EndOfAMachinesOldLeaseIsFollowedByItsPresentOne) {
  apply(direct("lease-time = 60") + relayed());
  a.acquire();
  a.relay = ip("10.0.1.1");
  a.acquire();
  heard();
  server.advance(100);
  EXPECT_THAT(heard(), ElementsAre("expiry" + of_a + "10.0.0.100", "commit" + of_a + "10.0.1.100"));
  EXPECT_EQ(datagrams.back()["lease_time"].get<int>(), 500);
}

TEST_F(MaasSocket, HearsNothingOfRemovedSubnetsPrefixesOrLeasesWithoutAMac) {
  apply(direct() + six);
  a.acquire();
  Client6 router(server, 2);
  router.ias = {ia_na(1), ia_pd(2)};
  router.acquire_reply();
  Client6 nameless(server, 3, duid_uuid(3));
  nameless.relay = Relay6{.link = ip("fd00::2"), .peer = ip("fe80::3")};
  ASSERT_FALSE(server.row(nameless.acquire())->mac);
  apply(six);
  EXPECT_THAT(heard(), ElementsAre("commit" + of_b + "fd00::100"));
  server.advance(601);
  EXPECT_THAT(heard(), ElementsAre("expiry" + of_b + "fd00::100"));
  EXPECT_EQ(datagrams.back().value("ip_family", ""), "ipv6");
}

TEST_F(MaasSocket, WaitsWhileItIsGoneAndFindsTheNewOne) {
  a.acquire();
  heard();
  b.acquire();
  maas = Descriptor();
  EXPECT_FALSE(catches_up());
  fs::remove(target);
  EXPECT_FALSE(catches_up());
  EXPECT_THAT(last_error(), HasSubstr("not listening"));
  listen();
  EXPECT_THAT(heard(), ElementsAre(EndsWith("10.0.0.101")));
}

TEST_F(MaasSocket, FullOneLosesNothingAndRepeatsNothing) {
  apply(subnet("10.0.0.0/20") + pool("10.0.1.1-10.0.15.1"));
  for (uint32_t number = 1; number <= 900; ++number) Client4(server, number).acquire();
  EXPECT_FALSE(catches_up());
  EXPECT_THAT(last_error(), HasSubstr("does not read"));
  {
    const std::jthread reader([&](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
        if (!read_one()) std::this_thread::sleep_for(1ms);
      }
    });
    while (!catches_up()) {
    }
  }
  heard();
  std::set<std::string> addresses;
  for (const Json& datagram : datagrams) addresses.insert(datagram.value("ip", ""));
  EXPECT_EQ(addresses.size(), 900U);
  EXPECT_EQ(datagrams.size(), 900U);
}

}  // namespace
}  // namespace leasehold::test

#include <fmt/core.h>
#include <sys/wait.h>

#include <fstream>

#include "control/services/events/lease_json.h"
#include "tests/control/api_fixture.h"
#include "tests/simulator/dice.h"

namespace leasehold::api {
namespace {

// Runs the real program against the fixture's server.
class Leasectl : public ApiFixture {
 protected:
  // Returns the exit code, and leaves what it printed in `out` and `err`.
  int run(const std::string& arguments) {
    const int status =
        std::system(fmt::format("cd '{}' && LEASEHOLD_SOCKET='{}' '{}' >out 2>err {}",
                                temporary.path(), socket, LEASECTL, arguments)
                        .c_str());
    out = contents("/out");
    err = contents("/err");
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  }

  std::string contents(const char* name) const {
    std::ostringstream text;
    text << std::ifstream(temporary.path() + name).rdbuf();
    return text.str();
  }

  void answer(const char* path, const char* json) {
    router.add("GET", path, [json](const HttpRequest&) { return HttpResponse{.body = json}; });
    start();
  }

  std::string out;
  std::string err;
};

TEST_F(Leasectl, WrongUsageExitsWithTwo) {
  for (const char* arguments : {"", "dance", "leases --colour", "leases --mac 1", "check"}) {
    EXPECT_EQ(run(arguments), 2) << arguments;
    EXPECT_NE(err, "");
  }
  EXPECT_EQ(run("--help"), 0);
  EXPECT_MENTIONS(out, "pools");
}

TEST_F(Leasectl, MissingSocketSaysWhatToDo) {
  EXPECT_EQ(run("--json leases"), 1);
  EXPECT_EQ(out, "");
  EXPECT_MENTIONS(err, socket + ": no such socket; start leasehold");
}

TEST_F(Leasectl, CommonOptionsGoBeforeOrAfterTheCommandAndBeatTheEnvironment) {
  start();
  const std::string real = std::exchange(socket, temporary.path() + "/none");
  EXPECT_EQ(run("--json --socket " + real + " leases"), 0);
  EXPECT_EQ(out, "[]\n");
  EXPECT_EQ(run("leases --socket " + real + " --json"), 0);
  EXPECT_EQ(out, "[]\n");
}

TEST_F(Leasectl, LeasesOfSeveralPagesAreOneArray) {
  grant_many(0, 20'001);
  commit();
  start();
  ASSERT_EQ(run("leases --json"), 0);
  const Json leases = Json::parse(out);
  EXPECT_EQ(leases.size(), 20'001);
  EXPECT_EQ(leases.back()["address"], to_string(nth_address(20'000)));
}

TEST_F(Leasectl, LeasesAreAnAlignedTable) {
  grant(1, {{Attribute::host, "n\x1b"}});
  stage({.address = nth_address(100), .ends = infinite, .state = State::active});
  commit();
  start();
  EXPECT_EQ(run("leases --state active"), 0);
  EXPECT_EQ(out,
            "ADDRESS     MAC  STATE   ENDS                  SUBNET       HOST   HOSTNAME\n"
            "10.0.0.1    -    active  1970-01-01T01:06:40Z  10.0.0.0/16  n\\x1b  -\n"
            "10.0.0.100  -    active  never                 10.0.0.0/16  -      -\n");
  EXPECT_EQ(run("leases --state happy"), 1);
  EXPECT_MENTIONS(err, "give active, draining or declined");
  EXPECT_EQ(run("leases >/dev/full"), 1);
}

TEST_F(Leasectl, LeasesAreWhatTheJsonLibraryWritesWhateverTheirBytes) {
  test::Dice dice(1);
  const auto text = [&] {
    std::string bytes;
    for (unsigned left = dice.below(6); left != 0; --left) {
      bytes += dice.one_in(3) ? std::string(1, static_cast<char>(dice.below(256)))
                              : dice.among(std::array{"a", "\"", "\\", "\u00e9", "/", "\n"});
    }
    return bytes;
  };
  std::string expected;
  for (uint32_t number = 0; number < 3000; ++number) {
    const bool is_v4 = number < 1500;
    const ChangeHead head{.address = is_v4 ? nth_address(number) : Address(Uint128{number} << 72),
                          .ends = dice.one_in(4) ? infinite : dice.below(infinite),
                          .config_version = dice.below(UINT32_MAX),
                          .mac = {{static_cast<uint8_t>(dice.below(3))}},
                          .state = State::active,
                          .prefix_length = static_cast<uint8_t>(is_v4 ? 0 : 56 * dice.below(2))};
    using enum Attribute;
    const std::string row = encoded(
        head,
        {{host, text()}, {hostname, text()}, {client_id, text()}, {duid, text()}, {iaids, text()}});
    store->stage(view(row));
    Json lease = services::lease_json(view(row), 1000);
    lease["subnet"] = is_v4 ? "10.0.0.0/16" : "fd00::/64";
    expected += (number == 0 ? "[\n  " : ",\n  ") + to_text(lease);
  }
  commit();
  start();
  ASSERT_EQ(run("leases --json"), 0);
  EXPECT_EQ(out, expected + "\n]\n");
}

TEST_F(Leasectl, ListShowsListsAndPrefixesAndRefusesAStrangersAnswer) {
  answer("/v1/hosts", R"({"hosts": [{"name": "\u00e9", "macs": ["a", "b\t"], "addresses": [],
      "boot": "", "source": "api"}], "next": null})");
  EXPECT_EQ(run("hosts"), 0);
  EXPECT_EQ(out,
            "NAME  MACS     ADDRESSES  BOOT  SOURCE  ONCE  LABELS\n"
            "\u00e9     a,b\\x09  -          -     api     -     -\n");
  stage({.address = *Address::parse("fd77::"), .state = State::active, .prefix_length = 56});
  commit();
  EXPECT_EQ(run("leases"), 0);
  EXPECT_MENTIONS(out, "\nfd77::/56  -  ");
  for (const char* strange : {"<html>", "[]", R"({"next": null})", R"({"hosts": [], "next": 1})"}) {
    router = {};
    answer("/v1/hosts", strange);
    EXPECT_EQ(run("hosts"), 1) << strange;
    EXPECT_MENTIONS(err, "is not Leasehold's");
  }
}

TEST_F(Leasectl, StatusSucceedsOnlyWhileServing) {
  answer("/v1/status", R"({"serving": false, "uptime": 3725, "leases": {"active": 1234,
      "offered": 0}, "ports": [{"interface": "eth1", "up": true, "rx": 7}], "warnings": ["hot"]})");
  EXPECT_EQ(run("status"), 1);
  for (const char* part : {"not serving\n", "1h 2m\n", "1,234 active\n", "hot\n",
                           "INTERFACE  UP   RX\neth1       yes   7\n"}) {
    EXPECT_MENTIONS(out, part);
  }
  router = {};
  answer("/v1/status", R"({"serving": true})");
  EXPECT_EQ(run("status --json"), 0);
  EXPECT_EQ(Json::parse(out)["serving"], true);
}

TEST_F(Leasectl, PoolsShowHowFullTheyAre) {
  answer("/v1/pools", R"({"pools": [{"subnet": "fd00::/64", "link": "a", "range": "fd77::/46",
      "delegated-length": 56, "size": 1024, "leased": 1020, "offered": 2, "declined": 1,
      "free": 1}]})");
  EXPECT_EQ(run("pools"), 0);
  EXPECT_EQ(
      out,
      "SUBNET     LINK  RANGE              SIZE  LEASED  OFFERED  DECLINED  OBSERVED  FREE  USED\n"
      "fd00::/64  a     fd77::/46 in /56  1,024   1,020        2         1         -     1   "
      "99%\n");
}

TEST_F(Leasectl, CheckNeedsNoServerAndGivesTheLineOfAnError) {
  const std::string valid = "[[port]]\ninterface = 'eth1'\n[[subnet]]\ncidr = '10.0.0.0/24'\n";
  std::ofstream(temporary.path() + "/good.toml") << valid;
  std::ofstream(temporary.path() + "/bad.toml") << valid << "lease-tme = 5\n";
  EXPECT_EQ(run("check good.toml"), 0);
  EXPECT_EQ(out, "good.toml is valid: 1 port, 1 subnet, 0 pools, 0 hosts\n");
  EXPECT_EQ(run("check bad.toml"), 1);
  EXPECT_MENTIONS(err, "bad.toml:5: ");
  EXPECT_EQ(run("check --json absent.toml"), 1);
  EXPECT_EQ(Json::parse(out)["valid"], false);
}

}  // namespace
}  // namespace leasehold::api

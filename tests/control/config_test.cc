#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <random>

#include "base/error.h"
#include "tests/control/config_fixture.h"

namespace leasehold::config {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;
using testing::ThrowsMessage;

const std::string pool = "[[subnet.pool]]\n";
const std::string host = "[[host]]\nname = 'a'\nmacs = '52:54:00:00:00:01'\n";
const std::string server = "[server]\ndata-dir = '/srv/leases'\n";

const std::string whole_file = R"([server]
data-dir = "/srv/leases"
socket = "/run/l.sock"
workers = 3
spin = true
log-level = "DEBUG"
on-removal = "Refuse"
journal-size = "512MiB"
journal-age = "2d"
duid = "00:03:00:01:52:54:00:00:00:09"

[[port]]
interface = "tap0"
driver = "tap"
queues = 2
twin = "lh0"
addresses = ["10.0.0.1/24"]
vlans = [{ id = 7, addresses = "10.7.0.1/24" }]

[[subnet]]
cidr = "10.0.0.0/24"   # it's [not] a "header"
link = "rack-1"
lease-time = "1h30m"
offer-time = 5
decline-time = "90s"
rapid-commit = true
known-only = true
bootp = true
subnet-selection = true
max-leases = 100
identify-by = "client-id"
server-id = "10.0.0.3"
options = { routers = ["10.0.0.1"], domain-search = ["lab.example"], 224 = { type = "u8", value = 1 } }

[[subnet.pool]]
range = "10.0.0.100-10.0.0.199"

[[subnet]]
cidr = "fd00::/64"
link = "rack-1"

[[subnet.pool]]
prefix = "fd01::/48"
delegated-length = 56
lease-time = "infinite"

[[host]]
name = "node-1"
macs = ["52-54-00-13-2C-8D", "5254.0013.2c8e"]
client-ids = "01:aa"
addresses = ["10.0.0.100", "fd00::10"]
lease-time = "2 hours"
)";

TEST(Config, ReadsServerAndPorts) {
  const Config config = valid_config(whole_file);
  EXPECT_EQ(config.server, (ServerConfig{"/srv/leases",
                                         "/run/l.sock",
                                         "",
                                         3,
                                         true,
                                         {},
                                         "debug",
                                         false,
                                         Removal::refuse,
                                         512 << 20,
                                         172800,
                                         {0, 3, 0, 1, 0x52, 0x54, 0, 0, 0, 9}}));
  const TapVlan vlan{7, {*Prefix::parse("10.7.0.1/24")}};
  EXPECT_THAT(config.ports,
              ElementsAre(PortSpec{
                  "tap0", Driver::tap, 2, "lh0", {*Prefix::parse("10.0.0.1/24")}, {vlan}}));
}

TEST(Config, ReadsSubnets) {
  const SubnetConfig subnet = valid_config(whole_file).subnets.at(0);
  EXPECT_EQ(subnet.line, 20U);
  EXPECT_EQ(subnet.link, "rack-1");
  EXPECT_EQ(std::tuple(subnet.policy.lease_time, subnet.policy.offer_time,
                       subnet.policy.decline_time, subnet.policy.max_leases),
            std::tuple(5400U, 5U, 90U, 100U));
  EXPECT_TRUE(subnet.policy.rapid_commit && subnet.policy.bootp && subnet.policy.subnet_selection &&
              subnet.policy.identify_by_id);
  EXPECT_EQ(to_string(subnet.policy.server_id), "10.0.0.3");
}

TEST(Config, PoolsInheritWhatTheyDoNotSet) {
  const Config config = valid_config(whole_file);
  const PoolConfig& addresses = config.subnets.at(0).pools.at(0);
  EXPECT_EQ(addresses.lease_time, 5400U);
  EXPECT_TRUE(addresses.known_only);
  const PoolConfig& prefixes = config.subnets.at(1).pools.at(0);
  EXPECT_EQ(prefixes.lease_time, infinite);
  EXPECT_EQ(prefixes.delegated_length, 56);
  EXPECT_EQ(prefixes.range, Range::parse("fd01::/48"));
}

TEST(Config, ReadsHostsWithMacsInAnySpelling) {
  const Host node = valid_config(whole_file).hosts.at(0);
  EXPECT_THAT(node.macs,
              ElementsAre(*Mac::parse("52:54:00:13:2c:8d"), *Mac::parse("52:54:00:13:2c:8e")));
  EXPECT_THAT(node.client_ids, ElementsAre(Buffer{1, 0xaa}));
  EXPECT_THAT(node.addresses,
              ElementsAre(*Address::parse("10.0.0.100"), *Address::parse("fd00::10")));
  EXPECT_EQ(node.lease_time, 7200U);
}

TEST(Config, PoolGivenAsPrefixLosesNetworkAndBroadcastOnly) {
  const Config config =
      valid_config(v4_file + pool + "range = '10.0.0.0/25'\n" + pool + "range = '10.0.0.128/25'");
  EXPECT_EQ(to_string(config.subnets.at(0).pools.at(0).range), "10.0.0.1-10.0.0.127");
  EXPECT_EQ(to_string(config.subnets.at(0).pools.at(1).range), "10.0.0.128-10.0.0.254");
}

TEST(Config, PoolBelongsToTheLastSubnetEvenAfterAHost) {
  const Config config = valid_config(v4_file + host + pool + "range = '10.0.0.5'");
  EXPECT_EQ(config.subnets.at(0).pools.at(0).line, 8U);
}

TEST(Config, TextThatLooksLikeAHeaderIsNone) {
  const Config config = valid_config(v4_file + "options.root-path = '''\n[[host]]\n'''\n");
  EXPECT_EQ(text_of(config.subnets.at(0).options.at(0).value), "[[host]]\n");
}

TEST(ConfigErrors, NameThePlaceTheCauseAndTheRemedy) {
  EXPECT_THAT(parse_config(v4_file + pool + "range = '10.0.1.10-10.0.1.99'", "fleet.toml").errors,
              ElementsAre("fleet.toml:6: pool 10.0.1.10-10.0.1.99 lies outside its subnet "
                          "10.0.0.0/24; move it under a subnet that contains it"));
}

TEST(ConfigErrors, UnknownKeyComesWithTheNearestKnownOne) {
  expect_one_error(v4_file + "lease_time = 5", 5, R"(did you mean "lease-time")");
  expect_one_error(v4_file + pool + "rnage = '10.0.0.5'", 6, R"(did you mean "range")");
  expect_one_error(v4_file + "[[hosts]]", 5, R"(did you mean "host")");
}

TEST(ConfigErrors, SyntaxErrorHasARemedyOfItsOwn) {
  expect_one_error(v4_file + "server-id = 10.0.0.1", 5, "in plain double quotes");
  expect_one_error(v4_file + "link\u00a0= 'a'", 5, "no-break space");
  expect_one_error(v4_file + "[=]", 5, "with a name");
  expect_one_error(v4_file + "options = { mtu = 1500,\n}", 5, "on one line");
}

TEST(Config, CoresAreOneForEachWorker) {
  EXPECT_EQ(valid_config(v4_file + "[server]\ncores = [4, 2]").server.workers, 2U);
  expect_one_error(v4_file + "[server]\ncores = [4, 4]", 6, "twice");
  expect_one_error(v4_file + "[server]\ncores = [4, 2]\nworkers = 3", 6, "each worker");
}

TEST(ConfigErrors, BadValuesAreRefused) {
  for (const std::string time : {"0", "-5", "1.5", "'10x'", "'1h30'", "'m'", "''", "[]", "true"}) {
    expect_one_error(v4_file + "lease-time = " + time, 5, "not a duration");
  }
  expect_one_error(v4_file + "lease-time = '99999999999999999w'", 5, "136 years");
  expect_one_error(v4_file + "identify-by = 'duid'", 5, "use mac or client-id");
  expect_one_error(v4_file + "[server]\nworkers = 0", 6, "from 1 to");
  expect_one_error(v6_file + "bootp = true", 5, "only for IPv4");
  expect_one_error(v4_file + port_table, 5, "already used at line 1");
  expect_one_error(v4_file + "[[port]]\ninterface = 'a'\ntwin = 'b'", 7, "tap and memif");
  expect_one_error(v4_file + "[[host]]\nname = 'a'", 5, "matches no machine");
  expect_one_error(v4_file + "[[host]]\nname = 'a'\nmac = \"\\u001b\"", 7,
                   R"("\x1b" is not a MAC)");
  expect_one_error(port_table, 1, "no [[subnet]]");
}

TEST(ConfigErrors, AddressPlanMustBeConsistent) {
  expect_one_error(port_table + "[[subnet]]\ncidr = '10.0.0.1/24'", 4, R"(write "10.0.0.0/24")");
  expect_one_error(v4_file + "[[subnet]]\ncidr = '10.0.0.0/8'", 5, "10.0.0.0/24 at line 3");
  expect_one_error(v4_file + pool + "range = '10.0.0.9-10.0.0.255'", 6, "broadcast");
  expect_one_error(v4_file + pool + "range = '10.0.0.9-10.0.0.1'", 6, "lowest address first");
  expect_one_error(v4_file + pool + "range = '10.0.0.1-10.0.0.9'\n" + pool + "range = '10.0.0.9'",
                   7, "overlaps");
  expect_one_error(v6_file + pool + "prefix = 'fd00::/48'\ndelegated-length = 64", 5,
                   "overlaps subnet");
  expect_one_error(v6_file + pool + "prefix = 'fd01::/48'\ndelegated-length = 40", 7, "48 to 128");
  expect_one_error(v4_file + host + "address = '10.0.0.255'", 5, "broadcast");
  expect_one_error(
      v4_file +
          "link = 'a'\n[[subnet]]\ncidr = '10.1.0.0/24'\nlink = 'a'\nidentify-by = 'client-id'",
      6, "identify-by differs");
}

TEST(ConfigErrors, HostsShareNothing) {
  const std::string first =
      v4_file + host + "address = '10.0.0.5'\nclient-id = '01:02'\n[[host]]\n";
  expect_one_error(first + "name = 'a'\nclient-id = '0103'", 10, R"(name "a" already)");
  expect_one_error(first + "name = 'b'\nmac = '525400000001'", 10, "MAC 52:54:00:00:00:01 already");
  expect_one_error(first + "name = 'b'\nclient-id = '0102'", 10, "client-id 01:02 already");
  expect_one_error(first + "name = 'b'\nclient-id = '0103'\naddress = '10.0.0.5'", 10,
                   "address 10.0.0.5 already");
}

TEST(ConfigErrors, ReservationInNoSubnetIsOnlyAWarning) {
  const ParsedConfig parsed = parse_config(v4_file + host + "address = '10.9.0.1'", "f");
  EXPECT_TRUE(parsed.ok());
  EXPECT_THAT(parsed.warnings, ElementsAre(StartsWith("f:5: address 10.9.0.1")));
}

TEST(ConfigErrors, OneRunFindsAllInLineOrder) {
  const std::string text =
      v4_file + "x = 1\nbootp = 2\n[[host]]\nname = a\n[[host]]\nname = 'b\n[server]\ny = 1";
  EXPECT_THAT(parse_config(text, "f").errors,
              ElementsAre(StartsWith("f:5:"), StartsWith("f:6:"), StartsWith("f:8:"),
                          StartsWith("f:10:"), StartsWith("f:12:")));
}

TEST(ConfigErrors, ALongListEndsWithACount) {
  std::string text = v4_file;
  for (int i = 0; i < 130; ++i) text += fmt::format("key{} = 1\n", i);
  const auto errors = parse_config(text, "f").errors;
  ASSERT_EQ(errors.size(), 101U);
  EXPECT_THAT(errors.back(), HasSubstr("30 more"));
}

TEST(ConfigErrors, DeepNestingIsRefused) {
  std::string keys = "a";
  for (int i = 0; i < 100'000; ++i) keys += ".a";
  expect_one_error(v4_file + keys + " = 1", 5, "nest");
  expect_one_error(v4_file + "[" + keys + "]", 5, "nest");
  expect_one_error(v4_file + "a = " + std::string(100'000, '['), 5, "nest");
}

TEST(ConfigErrors, DamagedFileIsValidOrHasAPlacedError) {
  std::mt19937 random(1);
  constexpr std::string_view marks = "[]{}\"'\\.,=#\n\r -:0a\xff";
  for (int round = 0; round < 5000; ++round) {
    std::string text = whole_file;
    for (int i = 0; i < 4; ++i) text[random() % text.size()] = marks[random() % marks.size()];
    text.resize(text.size() - random() % 200);
    for (const std::string& error : parse_config(text, "f").errors) {
      ASSERT_THAT(error, testing::ContainsRegex("^f:[1-9][0-9]*: ")) << text;
    }
  }
}

TEST(ServerReadable, DespiteAnyErrorInAnotherTable) {
  for (const std::string fault :
       {"x = 1", "x = [1,", "x = '''", "x = {", "[[host]", "[[subnet.pool"}) {
    const ParsedConfig parsed = parse_config(v4_file + fault + "\n" + server, "f");
    EXPECT_FALSE(parsed.ok()) << fault;
    EXPECT_TRUE(parsed.server_readable) << fault;
    EXPECT_EQ(parsed.config.server.data_dir, "/srv/leases") << fault;
  }
}

TEST(ServerReadable, NotWhenItsOwnTablesAreInDoubt) {
  for (const std::string fault :
       {"[server]\ndata_dir = 'x'", "[server]\ndata-dir = /x", "[sever]", "[server",
        "data-dir = 'x'", "server]", "[[port]]\ninterface = eth2", "[[prt]]"}) {
    EXPECT_FALSE(parse_config(fault + "\n" + v4_file, "f").server_readable) << fault;
  }
}

TEST(Config, ReadsAWholeFleet) {
  std::string text = port_table;
  for (unsigned i = 0; i < 4000; ++i) {
    const std::string cidr = to_string(Prefix{Address::v4(0x0a000000 + (i << 8)), 24});
    text += fmt::format("[[subnet]]\ncidr = '{0}'\n[[subnet.pool]]\nrange = '{0}'\n", cidr);
  }
  for (unsigned i = 0; i < 100'000; ++i) {
    text += fmt::format("[[host]]\nname = 'n{0}'\nmacs = ['02{0:010x}']\naddresses = ['{1}']\n", i,
                        to_string(Address::v4(0x0a000001 + (i / 25 << 8) + i % 25)));
  }
  const ParsedConfig parsed = parse_config(text, "f");
  EXPECT_THAT(parsed.errors, IsEmpty());
  EXPECT_EQ(parsed.config.subnets.size(), 4000U);
  EXPECT_EQ(parsed.config.hosts.size(), 100'000U);
}

TEST(HostJson, HasTheKeysOfAHostTable) {
  const ParsedHost parsed = parse_host_json(
      R"({"name": "a", "macs": ["525400000001"], "lease-time": 60, "addresses": null,
          "options": {"dns-servers": ["fd00::2"]}})");
  EXPECT_THAT(parsed.errors, IsEmpty());
  EXPECT_THAT(parsed.host.macs, ElementsAre(*Mac::parse("52:54:00:00:00:01")));
  EXPECT_EQ(parsed.host.lease_time, 60U);
  EXPECT_NE(parsed.host.options6.find(23), nullptr);
}

TEST(HostJson, BadInputIsExplained) {
  EXPECT_THAT(parse_host_json(R"({"name": "a", "macs": "x"})").errors,
              ElementsAre(StartsWith(R"(macs: "x" is not)")));
  EXPECT_THAT(parse_host_json("{").errors, ElementsAre(HasSubstr("JSON object")));
  const std::string deep = R"({"a":)" + std::string(30'000, '[') + std::string(30'000, ']') + "}";
  EXPECT_THAT(parse_host_json(deep).errors, ElementsAre(HasSubstr("nest")));
}

TEST(TypedConfig, SpaceAroundANameIsKeptAndDrawsAWarning) {
  for (const std::string link : {"rack-1 ", " rack-1", "rack-1\u00a0"}) {
    const ParsedConfig parsed = parse_config(v4_file + "link = '" + link + "'", "f.toml");
    EXPECT_EQ(parsed.config.subnets.at(0).link, link);
    EXPECT_THAT(parsed.warnings, ElementsAre(HasSubstr("f.toml:5: ")));
  }
  EXPECT_TRUE(parse_config(v4_file + "link = 'rack 1'", "f.toml").warnings.empty());
}

TEST(TypedConfig, ArchitectureIsNamedInAnyLetterCase) {
  const auto pattern_of = [](const std::string& name) {
    const Config config =
        valid_config(v4_file + "[[class]]\nname = 'a'\nmatch = { arch = '" + name + "' }");
    const auto [bytes, is_prefix] = config.classes.at(0).all_of.at(0).any_of.at(0);
    return bytes;
  };
  EXPECT_EQ(pattern_of("UEFI-X64"), std::string("\0\7", 2));
}

class ConfigFile : public testing::Test {
 protected:
  ~ConfigFile() override { std::filesystem::remove(path_); }

  std::string read_back(const std::string& bytes) {
    std::ofstream(path_, std::ios::binary) << bytes;
    return read_config_file(path_);
  }

  const std::string path_ = fmt::format("{}config-{}.toml", testing::TempDir(), getpid());
};

TEST_F(ConfigFile, ReadsTheSameHoweverItWasSaved) {
  using namespace std::string_literals;
  for (const std::string& bytes : {"#é\n"s, "#é\r"s, "\xef\xbb\xbf#é\r\n"s,
                                   "\xff\xfe#\0\xe9\0\r\0\n\0"s, "\xfe\xff\0#\0\xe9\0\n"s}) {
    EXPECT_EQ(read_back(bytes), "#é\n");
  }
}

TEST_F(ConfigFile, Utf16NeedsItsByteOrderMarkAndWholeCharacters) {
  using namespace std::string_literals;
  for (const std::string& bytes :
       {"#\0\xe9\0\n\0"s, "\0#\0\xe9\0\n"s, "\xff\xfe#\0\n"s, "\xff\xfe\0\xd8#\0"s})
    EXPECT_THAT([&] { read_back(bytes); },
                ThrowsMessage<Error>(HasSubstr("save the file as UTF-8")));
}

TEST_F(ConfigFile, WhatIsNoConfigurationIsRefused) {
  EXPECT_THAT([&] { read_config_file(path_); }, ThrowsMessage<Error>(HasSubstr("No such file")));
  EXPECT_THAT([] { read_config_file(testing::TempDir()); },
              ThrowsMessage<Error>(HasSubstr("directory")));
  EXPECT_THAT([&] { read_back(std::string(8, '\0')); },
              ThrowsMessage<Error>(HasSubstr("not a text file")));
  std::filesystem::resize_file(path_, 129 << 20);
  EXPECT_THAT([&] { read_config_file(path_); }, ThrowsMessage<Error>(HasSubstr("128 MiB")));
}

const std::vector<Prefix> interface_addresses{*Prefix::parse("10.0.0.1/24"),
                                              *Prefix::parse("fd00::1/64")};

TEST(TrialConfig, PutsEachPoolInTheSubnetOfAnAddress) {
  const std::vector<std::string> pools{"fd00::5-fd00::9", "10.0.0.5-10.0.0.9", "10.0.0.20"};
  const Config config =
      valid_config(trial_config("eth1", interface_addresses, pools, {.data_dir = "/a\"b\\"}));
  EXPECT_EQ(config.server.data_dir, "/a\"b\\");
  EXPECT_EQ(to_string(config.subnets.at(0).cidr), "10.0.0.0/24");
  EXPECT_EQ(config.subnets.at(0).pools.size(), 2U);
  EXPECT_EQ(to_string(config.subnets.at(1).cidr), "fd00::/64");
}

TEST(TrialConfig, PoolElsewhereIsRefusedWithTheInterfacesAddresses) {
  const std::vector<std::string> pools{"10.1.0.5-10.1.0.9"};
  EXPECT_THAT([&] { trial_config("eth1", interface_addresses, pools, {}); },
              ThrowsMessage<Error>(HasSubstr("10.0.0.1/24, fd00::1/64")));
}

}  // namespace
}  // namespace leasehold::config

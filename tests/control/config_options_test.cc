#include <fmt/core.h>

#include "base/text.h"
#include "control/config/option_table.h"
#include "tests/control/config_fixture.h"

namespace leasehold::config {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const std::string options = "[subnet.options]\n";

Buffer hex(std::string_view text) { return parse_hex(text).value(); }

Option encoded(const std::string& file, const std::string& entry) {
  return valid_config(file + options + entry).subnets.at(0).options.at(0);
}

std::vector<std::string> described(Family family, const std::vector<Option>& list) {
  std::vector<std::string> lines;
  for (const Option& option : list) {
    lines.push_back(
        fmt::format("{}={}", option.code, describe_option(family, option.code, option.value)));
  }
  return lines;
}

TEST(Options, V4ValuesAreEncodedAsTheirRfcsSay) {
  const std::tuple<std::string, uint16_t, std::string> cases[] = {
      {"routers = ['10.0.0.1', '10.0.0.2']", 3, "0a000001.0a000002"},
      {"Domain_Name_Servers = '10.0.0.2'", 6, "0a000002"},
      {"6 = '10.0.0.2'", 6, "0a000002"},
      {"time-offset = -2", 2, "fffffffe"},
      {"mtu = 9000", 26, "2328"},
      {"ip-forwarding = false", 19, "00"},
      {"arp-timeout = '1m'", 35, "0000003c"},
      {"domain-search = ['a.b.c', 'd.b.c.', 'c']", 119, "01610162016300.0164c002.c004"},
      {"121 = ['10.17.0.0/16 via 10.0.0.1', '10.1.2.128/25,0.0.0.0']", 121,
       "100a110a000001.190a01028000000000"},
      {"43 = { 10 = { type = 'text', value = 'x' }, 6 = { type = 'u8', value = 8 } }", 43,
       "060108.0a0178"},
      {"43 = '06:01:08'", 43, "060108"},
      {"125 = { enterprise = 9, 1 = { type = 'u16s', value = [1, 2] } }", 125,
       "00000009.06.010400010002"},
      {"224 = { type = 'DOMAIN', value = 'a.b' }", 224, "0161016200"}};
  for (const auto& [entry, code, value] : cases) {
    EXPECT_EQ(encoded(v4_file, entry), (Option{code, hex(value)})) << entry;
  }
}

TEST(Options, V6ValuesAreEncodedAsTheirRfcsSay) {
  const std::tuple<std::string, uint16_t, std::string> cases[] = {
      {"domain-search = ['a.b', 'c.b']", 24, "0161016200.0163016200"},
      {"ntp-servers = 'fd00::1'", 56, "00010010.fd000000000000000000000000000001"},
      {"bootfile-param = ['a', 'bc']", 60, "000161.00026263"},
      {"17 = { enterprise = 9, 300 = { type = 'text', value = 'x' } }", 17, "00000009.012c000178"},
      {"1000 = { type = 'hex', value = '0xAB' }", 1000, "ab"}};
  for (const auto& [entry, code, value] : cases) {
    EXPECT_EQ(encoded(v6_file, entry), (Option{code, hex(value)})) << entry;
  }
}

TEST(Options, AlwaysIsSetBesideTheValue) {
  EXPECT_EQ(encoded(v4_file, "domain-name = { value = 'x', always = true }"),
            (Option{15, {'x'}, true}));
}

TEST(Options, ServerLevelNameGoesToEachFamilyThatItFitsAndTheSubnetWins) {
  const Config config = valid_config(v4_file + R"(options.domain-search = 'own'
      [[subnet]]
      cidr = 'fd00::/64'
      [server.options]
      dns-servers = ['10.0.0.2', 'fd00::2']
      ntp-servers = '10.0.0.3'
      domain-search = 'lab'
      v6.224 = { type = 'u8', value = 1 })");
  EXPECT_THAT(described(Family::v4, config.subnets.at(0).options),
              ElementsAre("6=10.0.0.2", "42=10.0.0.3", "119=own"));
  EXPECT_THAT(described(Family::v6, config.subnets.at(1).options),
              ElementsAre("23=fd00::2", "24=lab", "224=01"));
}

TEST(Options, MistakesAreExplained) {
  const std::string v4 = v4_file + options;
  const std::string v6 = v6_file + options;
  expect_one_error(v4 + "ruters = '10.0.0.1'", 6, "routers");
  expect_one_error(v4 + "routers = 'fd00::1'", 6, "not an IPv4 address");
  expect_one_error(v4 + "routers = []", 6, "nothing to send");
  expect_one_error(v4 + "3 = '10.0.0.1'\nrouters = '10.0.0.1'", 7, "a second time");
  expect_one_error(v4 + "224 = 'x'", 6, "has no type");
  expect_one_error(v4 + "255 = 'x'", 6, "1 to 254");
  expect_one_error(v4 + "51 = 5", 6, "set lease-time");
  expect_one_error(v4 + "domain-search = 'a b'", 6, "not a domain name");
  expect_one_error(v4 + "121 = '10.1.0.1/16 via 10.0.0.1'", 6, "host bits");
  expect_one_error(v6 + "routers = 'fd00::1'", 6, "only for IPv4");
  expect_one_error(v6 + "2 = '00'", 6, "set duid");
  expect_one_error(v6 + "information-refresh-time = 599", 6, "from 600");
  expect_one_error(v6 + "82 = { type = 'hex', value = '0000003b' }", 6, "60 to 86400");
  expect_one_error(v4_file + "[options]\ndns-servers = ['fd00::2', 'ns1']", 6, "not an IP address");
}

TEST(Options, MalformedValueIsDescribedInHex) {
  EXPECT_EQ(describe_option(Family::v4, 3, hex("0a0000")), "0a:00:00");
  EXPECT_EQ(describe_option(Family::v4, 119, hex("0161c000")), "01:61:c0:00");
  EXPECT_EQ(describe_option(Family::v4, 119, hex("0161016200.0163c002")), "a.b, c.b");
  EXPECT_EQ(describe_option(Family::v4, 12, hex("611b")), "a\\x1b");
}

TEST(OptionTable, EachNameAndAliasMeansOneOptionThatMayBeSet) {
  for (const Family family : {Family::v4, Family::v6}) {
    for (const StandardOption& option : standard_options(family)) {
      EXPECT_EQ(find_option(family, option.code), &option);
      EXPECT_EQ(find_option(family, option.name), &option);
      for (const auto alias : split(option.aliases, " "))
        EXPECT_EQ(find_option(family, alias), &option);
      EXPECT_FALSE(remedy_for_owned_option(family, option.code));
    }
  }
}

TEST(Manual, ListsExactlyTheStandardOptionsAndEveryType) {
  const std::string manual = read_config_file(SOURCE_ROOT "/docs/options.md");
  for (const Family family : {Family::v4, Family::v6}) {
    std::string table = "|---|\n";
    for (const StandardOption& option : standard_options(family)) {
      table += fmt::format("| {} | `{}` | {} | {} |\n", option.code, option.name,
                           name_of(option.type), option.aliases);
    }
    EXPECT_THAT(manual + "\n", HasSubstr(table + "\n"));
  }
  for (const auto type : option_type_names)
    EXPECT_THAT(manual, HasSubstr(fmt::format("`{}`", type)));
}

TEST(Manual, FirstExamplesAreValid) {
  const auto example = [](const std::string& path) {
    const std::string page = read_config_file(path);
    const size_t start = page.find('\n', page.find("```toml"));
    return page.substr(start, page.find("```", start) - start);
  };
  EXPECT_EQ(valid_config(example(SOURCE_ROOT "/docs/configuration.md")).subnets.size(), 2U);
  EXPECT_FALSE(valid_config(v4_file + example(SOURCE_ROOT "/docs/options.md"))
                   .subnets.at(0)
                   .options.empty());
}

}  // namespace
}  // namespace leasehold::config

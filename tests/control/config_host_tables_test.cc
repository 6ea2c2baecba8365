#include <fmt/core.h>

#include "control/config/host_tables.h"
#include "tests/control/config_fixture.h"
#include "tests/dataplane/properties/seeds.h"

namespace leasehold::config {
namespace {

using test::Dice;

std::vector<std::string> some_hosts(Dice& dice) {
  std::vector<std::string> hosts(1 + dice.below(6));
  for (size_t i = 0; i < hosts.size(); ++i) {
    hosts[i] = fmt::format(
        "[[host]]\nname = 'n{0}'\nmac = '02:00:00:00:00:0{0}'\n"
        "addresses = ['10.0.{1}.{2}', 'fd00:0:0:{1}::{0}1']\n{3}",
        i, dice.below(2), 127 + i,
        dice.among(std::array{"", "", "# rack 7\n\n", "boot = 'a'\n",
                              "[host.options]\ndomain-name = 'x'\n"}));
    if (dice.one_in(40)) hosts[i] += "[[host]]\nname = 'spaced '\nmac = '02:00:00:00:01:00'\n";
  }
  return hosts;
}

// The other tables lie between the hosts. Some clash with them, or with each other.
std::string file_around(const std::vector<std::string>& hosts, Dice& dice) {
  std::vector<std::string> tables = hosts;
  const auto insert = [&](const std::string& table) {
    tables.insert(tables.begin() + dice.below(tables.size() + 1),
                  table + std::string(dice.below(3), '\n'));
  };
  insert(port_table);
  insert(fmt::format("[[subnet]]\ncidr = '{}'\n",
                     dice.among(std::array{"10.0.0.0/23", "10.0.0.0/24", "10.0.0.0/25"})));
  if (!dice.one_in(4)) insert("[[subnet]]\ncidr = 'fd00::/48'\n");
  if (!dice.one_in(8)) insert("[boot.a]\nbios = 'x'\n");
  if (dice.one_in(8)) {
    insert(
        "[[subnet]]\ncidr = 'fd01::/64'\n[[subnet.pool]]\nprefix = 'fd00::/56'\n"
        "delegated-length = 60\n");
  }
  if (dice.one_in(20)) insert("[limits]\nclient-rate = [\n");
  if (dice.one_in(20)) insert("[[\"\\u0068ost\"]]\nname = 'n0'\nmac = '02:00:00:00:02:00'\n");
  std::string text = dice.one_in(20) ? "host = [{name = 'i', mac = '02:00:00:00:03:00'}]\n" : "";
  for (const std::string& table : tables) text += table;
  return text;
}

TEST(HostTables, KnowingThemChangesNoErrorWarningOrLine) {
  int reused = 0;
  int warned = 0;
  int refused = 0;
  test::for_each_seed(2000, [&](Dice& dice) {
    std::vector<std::string> hosts = some_hosts(dice);
    const ParsedConfig first = parse_config(file_around(hosts, dice), "f");
    if (!first.host_tables) return;
    if (dice.one_in(10)) hosts = some_hosts(dice);
    const std::string text = file_around(hosts, dice);
    const ParsedConfig whole = parse_config(text, "f");
    const ParsedConfig quick = parse_config(text, "f", first.host_tables);
    ASSERT_EQ(quick.errors, whole.errors) << text;
    ASSERT_EQ(quick.warnings, whole.warnings) << text;
    refused += whole.ok() ? 0 : 1;
    if (!quick.host_shifts) {
      ASSERT_EQ(quick.config.hosts.size(), whole.config.hosts.size());
      return;
    }
    ++reused;
    warned += quick.warnings.empty() ? 0 : 1;
    HostIndex index;
    index.move_lines(*quick.host_shifts);
    ASSERT_EQ(first.config.hosts.size(), whole.config.hosts.size()) << text;
    for (size_t i = 0; i < whole.config.hosts.size(); ++i) {
      EXPECT_EQ(first.config.hosts[i].addresses, whole.config.hosts[i].addresses) << text;
      EXPECT_EQ(index.line_of(first.config.hosts[i]), whole.config.hosts[i].line) << text;
    }
  });
  EXPECT_GT(reused - warned, 50);
  EXPECT_GT(warned, 50);
  EXPECT_GT(refused, 50);
}

}  // namespace
}  // namespace leasehold::config

#include "tests/control/config_fixture.h"

namespace leasehold {
namespace {

// Lines 5 to 7.
const std::string pair_table = "[pair]\neven = '10.0.0.1'\nodd = 'fd00::2'\n";

TEST(PairConfig, NamesAnAddressOfEachServer) {
  const config::PairConfig pair = valid_config(v4_file + pair_table).server.pair.value();
  EXPECT_EQ(to_string(pair.even), "10.0.0.1");
  EXPECT_EQ(to_string(pair.odd), "fd00::2");
  expect_one_error(v4_file + "[pair]\neven = '10.0.0.1'\n", 5, "odd");
  expect_one_error(v4_file + "[pair]\neven = '10.0.0.1'\nodd = '10.0.0.1'\n", 5, "are both");
  for (const std::string odd : {"127.0.0.1", "::1", "0.0.0.0", "pxe-2"})
    expect_one_error(v4_file + "[pair]\neven = '10.0.0.1'\nodd = '" + odd + "'\n", 7, odd);
}

TEST(PairConfig, RefusesWhatWouldBeTheSameOnBothServers) {
  expect_one_error(v4_file + "server-id = '10.0.0.1'\n" + pair_table, 3, "server-id");
  expect_one_error(v4_file + pair_table + "[server]\nduid = '00:03:00:01:02:00:00:00:00:01'\n", 5,
                   "duid");
  expect_one_error(
      v4_file + pair_table + "[cluster]\nname = 'a'\nnode = 'b'\netcd = 'http://c:2379'\n", 5,
      "[cluster]");
}

TEST(PairConfig, WarnsOfAPoolThatCannotBeShared) {
  const std::string text = v4_file + "[[subnet.pool]]\nrange = '10.0.0.9'\n" + pair_table;
  EXPECT_THAT(
      config::parse_config(text, "f.toml").warnings,
      testing::ElementsAre(testing::StartsWith("f.toml:5: one server of the pair has no share")));
}

}  // namespace
}  // namespace leasehold

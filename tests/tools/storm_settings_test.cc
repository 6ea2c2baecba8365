#include <gtest/gtest.h>

#include <iterator>
#include <sstream>

#include "base/error.h"
#include "tools/leasestorm/settings.h"

namespace leasehold::storm {
namespace {

LoadPlan plan_of(const std::string& options) {
  std::istringstream line("leasestorm -i eth0 " + options);
  const std::vector<std::string> words(std::istream_iterator<std::string>(line), {});
  std::vector<const char*> argv;
  argv.reserve(words.size());
  for (const std::string& word : words) argv.push_back(word.c_str());
  return parse_command_line(static_cast<int>(argv.size()), argv.data()).value().plan;
}

std::string complaint_about(const std::string& options) {
  try {
    plan_of(options);
  } catch (const Error& error) {
    return error.what();
  }
  return "accepted";
}

TEST(StormSettings, RunIsOneRoundUnlessCountOrDurationSaysOtherwise) {
  EXPECT_EQ(plan_of("--clients 70").turns, 70);
  EXPECT_EQ(plan_of("--clients 70 --mode renew").turns, 140);
  EXPECT_EQ(plan_of("--clients 70 --mode renew --warm-up").turns, 70);
  EXPECT_EQ(plan_of("--duration 5s").turns, UINT64_MAX);
  EXPECT_EQ(plan_of("--duration 5 --count 9").turns, 9);
}

TEST(StormSettings, LinksFollowTheFirstSubnet) {
  const LoadPlan plan = plan_of("--server fd00::1 --subnet fd00:1::5/64 --links 300");
  EXPECT_EQ(plan.family, Family::v6);
  EXPECT_EQ(to_string(plan.relay_of(299)), "fd00:1:0:12b::1");
}

TEST(StormSettings, MacsCountUpFromBasePlusOffset) {
  const LoadPlan plan = plan_of("--mac-base 52-54-00-00-00-FF --mac-offset 256");
  EXPECT_EQ(to_string(plan.mac_of(1)), "52:54:00:00:02:00");
}

TEST(StormSettings, WrongUsageIsNamed) {
  for (const auto& [options, complaint] :
       std::initializer_list<std::pair<const char*, const char*>>{
           {"--clients 0", "--clients takes a whole number from 1 to 16777216"},
           {"--clients 1.5", "--clients takes a whole number"},
           {"--rate nan", "--rate takes a number"},
           {"--duration 5m", "--duration takes"},
           {"--mode flood", "one of decline discover echo lease release renew"},
           {"--mode echo", "needs --server"},
           {"--memif a.sock", "excludes"},
           {"--links 4", "requires --server"},
           {"--mac-base 01:00:00:00:00:00", "multicast"},
           {"--mac-base 02:ff:ff:ff:ff:ff", "multicast"},
           {"-6 --server 10.0.0.1 --subnet 10.64.0.0/24", "must agree"},
           {"--server 10.0.0.1 --subnet 10.0.0.0/24", "both the server and a relay"},
           {"--server 10.0.0.1 --subnet 255.255.255.0/24 --links 2", "no room"}}) {
    EXPECT_PRED_FORMAT2(testing::IsSubstring, complaint, complaint_about(options));
  }
}

}  // namespace
}  // namespace leasehold::storm

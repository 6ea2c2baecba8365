#include <fmt/core.h>
#include <gmock/gmock.h>

#include <map>
#include <random>

#include "control/config/merge.h"

namespace leasehold::config {
namespace {

// The lease time of each rack's subnet.
using LeaseTimes = std::map<unsigned, unsigned>;

std::string laid_out(const LeaseTimes& racks, std::mt19937& dice) {
  std::string text = dice() % 2 == 0 ? "# The fleet\n" : "";
  for (const auto& [rack, time] : racks) {
    const std::string cidr = fmt::format("cidr = \"10.{}.0.0/24\"\n", rack);
    const std::string lease = fmt::format("lease-time={}\n", time);
    text += fmt::format("\n# Rack {}\n[[subnet]]\n{}", rack,
                        dice() % 2 == 0 ? cidr + lease : lease + cidr);
    text += fmt::format("[[host]]\nname = \"h{}\"\n", rack);
    text += dice() % 2 == 0 ? "[[subnet.pool]]\n" : "  [[subnet.pool]]  # one\n  ";
    text += fmt::format("range = '10.{}.0.9'\n", rack);
  }
  if (dice() % 2 == 0 && !text.empty()) text.pop_back();
  return text;
}

LeaseTimes edited_at_random(LeaseTimes racks, std::mt19937& dice) {
  for (unsigned edits = dice() % 4; edits != 0; --edits) {
    if (const unsigned rack = dice() % 8; dice() % 3 == 0) {
      racks.erase(rack);
    } else {
      racks[rack] = 1 + dice() % 3;
    }
  }
  return racks;
}

unsigned time_in(const LeaseTimes& racks, unsigned rack) {
  return racks.contains(rack) ? racks.at(rack) : 0;
}

TEST(Merge, KeepsEachSidesEditsWhateverTheLayout) {
  for (unsigned seed = 0; seed < 500; ++seed) {
    std::mt19937 dice(seed);
    const LeaseTimes base{{0, 1}, {1, 1}, {2, 1}, {3, 1}};
    const LeaseTimes file = edited_at_random(base, dice);
    const LeaseTimes in_force = edited_at_random(base, dice);
    LeaseTimes expected;
    std::vector<std::string> conflicts;
    for (unsigned rack = 0; rack < 8; ++rack) {
      const unsigned was = time_in(base, rack);
      const unsigned ours = time_in(file, rack);
      const unsigned theirs = time_in(in_force, rack);
      if (ours != was && theirs != was && ours != theirs)
        conflicts.push_back(fmt::format("subnet 10.{}.0.0/24", rack));
      if (const unsigned time = ours != was ? ours : theirs) expected[rack] = time;
    }

    const MergedText both =
        merge(laid_out(base, dice), laid_out(file, dice), laid_out(in_force, dice));
    ASSERT_THAT(both.conflicts, testing::UnorderedElementsAreArray(conflicts)) << seed;
    if (conflicts.empty()) {
      ASSERT_TRUE(table_changes(both.text, laid_out(expected, dice)).empty()) << seed << both.text;
    }
  }
}

TEST(Merge, KeepsTheCommentsOfTheFile) {
  const std::string a = "[[subnet]]\ncidr = \"10.1.0.0/24\"\n";
  const std::string b = "\n# Rack B\n[[subnet]]\ncidr = \"10.2.0.0/24\"\n";
  EXPECT_EQ(merge(a + b, "# New\n" + a + b, b).text, "# New\n" + b);
}

TEST(Merge, KeepsAnOrderOfClassesThatOthersHaveChanged) {
  const std::string a = "[[class]]\nname = \"a\"\n";
  const std::string b = "[[class]]\nname = \"b\"\n";
  EXPECT_EQ(merge(a + b, a + b + "[limits]\n", b + a).text, b + a + "[limits]\n");
}

TEST(Merge, TakesFromAnotherNodeOnlyWhatIsShared) {
  const std::string own = "[server]\nworkers = 2\n[[port]]\ninterface = \"eth1\"\n";
  const std::string other = "[server]\nworkers = 4\n[[port]]\ninterface = \"eth2\"\n";
  EXPECT_EQ(merge(own, own, other).text, own);
  EXPECT_THAT(merge(own, own, "[server]\non-removal = \"refuse\"\n").text,
              testing::HasSubstr("refuse"));
}

}  // namespace
}  // namespace leasehold::config

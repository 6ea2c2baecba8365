#include "dataplane/snapshot/relay_patterns.h"
#include "tests/dataplane/properties/seeds.h"

namespace leasehold::test {
namespace {

// Of few letters, so that many begin with each other.
std::string random_text(Dice& dice) {
  std::string text(dice.below(5), '\0');
  for (char& letter : text) letter = dice.among(std::array{'\0', '\1', 'a', '\xff'});
  return text;
}

std::vector<ClientClass> random_classes(Dice& dice) {
  std::vector<ClientClass> classes(1 + dice.below(12));
  for (ClientClass& each : classes) {
    Condition& condition = each.all_of.emplace_back(Condition{dice.among(RelayPatterns::fields)});
    for (unsigned left = 1 + dice.below(4); left != 0; --left)
      condition.any_of.push_back({random_text(dice), dice.one_in(2)});
  }
  return classes;
}

TEST(RelayPatterns, StandInFitsJustThePatternsThatTheValueDid) {
  for_each_seed(2000, [](Dice& dice) {
    const std::vector<ClientClass> classes = random_classes(dice);
    const RelayPatterns patterns(classes, nullptr);
    const std::string value = random_text(dice);
    RelayValues values;
    values.fill(bytes_of(value));
    const RelaySummary summary = patterns.summarise(values);
    ASSERT_TRUE(patterns.is_current(summary));
    for (const ClientClass& each : classes) {
      const Condition& condition = each.all_of.front();
      const std::optional<Bytes> stand_in = patterns.stand_in(summary, condition.field);
      for (const Condition::Pattern& pattern : condition.any_of)
        EXPECT_EQ(stand_in && pattern.fits(text_of(*stand_in)),
                  !value.empty() && pattern.fits(value));
    }
  });
}

TEST(RelayPatterns, SummaryLastsAsLongAsThePatterns) {
  Dice dice(1);
  const std::vector<ClientClass> classes = random_classes(dice);
  const RelayPatterns first(classes, nullptr);
  const RelaySummary summary = first.summarise({});
  EXPECT_TRUE(RelayPatterns(classes, &first).is_current(summary));
  EXPECT_FALSE(RelayPatterns(random_classes(dice), &first).is_current(summary));
  EXPECT_FALSE(first.is_current({}));
}

}  // namespace
}  // namespace leasehold::test

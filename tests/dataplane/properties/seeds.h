#pragma once

#include <gtest/gtest.h>

#include "tests/simulator/dice.h"

namespace leasehold::test {

// Calls check(Dice&) for the seeds from 1 to `usual`, and names the first that fails.
// LEASEHOLD_SEEDS=N runs more seeds; LEASEHOLD_SEED=S replays one.
template <class Property>
void for_each_seed(uint64_t usual, Property check) {
  const char* one = std::getenv("LEASEHOLD_SEED");
  const char* many = std::getenv("LEASEHOLD_SEEDS");
  const uint64_t first = one != nullptr ? std::stoull(one) : 1;
  const uint64_t last = one != nullptr ? first : (many != nullptr ? std::stoull(many) : usual);
  for (uint64_t seed = first; seed <= last && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE("LEASEHOLD_SEED=" + std::to_string(seed));
    Dice dice(seed);
    ASSERT_NO_THROW(check(dice));
  }
}

}  // namespace leasehold::test

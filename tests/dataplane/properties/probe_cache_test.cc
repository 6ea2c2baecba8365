#include "dataplane/leases/probe_cache.h"

#include <gtest/gtest.h>

#include <random>

namespace leasehold::test {
namespace {

TEST(ProbeCacheProperties, TwoKeysThatAreUsedInTurnEndUpBothKept) {
  using enum ProbeCache::Answer;
  std::mt19937_64 random(1);
  ProbeCache cache;
  // All keys contend for the same few places.
  const auto any_key = [&] { return random() << 32 | random() % 4; };
  for (int round = 0; round < 2000; ++round) {
    const uint64_t verdict = any_key();
    const uint64_t relay = any_key();
    cache.answer(verdict, silent, 1);
    cache.answer(any_key(), in_use, 1);
    for (int retry = 0; retry < 2; ++retry) {
      cache.answer(relay, in_use, 1);
      cache.answer(verdict, silent, 1);
    }
    ASSERT_EQ(cache.answer_since(relay, 1), in_use);
    cache.answer(relay, in_use, 1);
    ASSERT_EQ(cache.answer_since(verdict, 1), silent);
    cache.forget(verdict);
    ASSERT_EQ(cache.answer_since(verdict, 1), none);
  }
}

}  // namespace
}  // namespace leasehold::test

#include <gtest/gtest.h>

#include <random>

#include "dataplane/snapshot/code_set.h"
#include "dataplane/wire/checksum.h"

namespace leasehold {
namespace {

Buffer noise(size_t size, unsigned seed) {
  std::mt19937 random(seed);
  Buffer bytes(size);
  for (uint8_t& each : bytes) each = static_cast<uint8_t>(random());
  return bytes;
}

TEST(Simd, SumOfWordsIsThePortableOneAtEveryLength) {
  constexpr size_t longest = UINT16_MAX + 64;
  // All ones make the most carries.
  for (const Buffer& bytes : {noise(longest + 4, 1), Buffer(longest + 4, 0xff)}) {
    for (size_t size = 0; size <= longest; ++size) {
      const Bytes some = Bytes(bytes).subspan(size / 32 % 4, size);
      ASSERT_EQ(fold(sum_words(some)), fold(sum_words_portably(some))) << size;
    }
  }
}

TEST(Simd, MembersOfACodeSetAreThePortableOnesAtEveryLength) {
  for (unsigned seed = 0; seed < 300; ++seed) {
    CodeSet set;
    for (const uint8_t code : noise(seed, seed)) set.insert(code);
    for (size_t size = 0; size <= 64; ++size) {
      const Buffer codes = noise(size, ~seed);
      ASSERT_EQ(set.members_among(codes), set.members_among_portably(codes)) << seed << ' ' << size;
    }
  }
}

}  // namespace
}  // namespace leasehold

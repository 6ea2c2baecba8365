#include <gtest/gtest.h>

#include <random>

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
  constexpr size_t longest = UINT16_MAX;
  // All ones make the most carries.
  for (const Buffer& bytes : {noise(longest + 4, 1), Buffer(longest + 4, 0xff)}) {
    for (size_t size = 0; size <= longest; ++size) {
      const Bytes some = Bytes(bytes).subspan(size / 32 % 4, size);
      ASSERT_EQ(fold(sum_words(some)), fold(sum_words_portably(some))) << size;
    }
  }
}

TEST(Simd, LongCopyWritesJustItsBytesAtEveryLength) {
  for (size_t size = 0; size <= 1600; ++size) {
    Buffer expected = noise(size, size);
    Buffer copy(size + 1, 0xa5);
    vectorised([&] { copy_long(copy.data(), expected); });
    expected.push_back(0xa5);
    ASSERT_EQ(copy, expected) << size;
  }
}

}  // namespace
}  // namespace leasehold

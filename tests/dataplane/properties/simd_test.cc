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

TEST(Simd, SumOfWordsIsThePlainOneAtEveryLength) {
  constexpr size_t longest = UINT16_MAX;
  // All ones make the most carries.
  for (const Buffer& bytes : {noise(longest + 4, 1), Buffer(longest + 4, 0xff)}) {
    for (size_t size = 0; size <= longest; ++size) {
      const Bytes some = Bytes(bytes).subspan(size / 32 % 4, size);
      ASSERT_EQ(fold(sum_words(some)), fold(sum_words_one_by_one(some))) << size;
    }
  }
}

Buffer padded(Buffer bytes, size_t least) {
  bytes.resize(padded_size(bytes.size(), least));
  return bytes;
}

TEST(Simd, PaddedCopyWritesJustItsBytesAndTheirPadding) {
  constexpr size_t least = 320;
  for (size_t size = 0; size <= 1600; ++size) {
    Buffer expected = padded(noise(size, size), least);
    Buffer copy(expected.size() + 1, 0xa5);
    vectorised([&] { copy_padded(copy.data(), Bytes(expected).first(size), least); });
    expected.push_back(0xa5);
    ASSERT_EQ(copy, expected) << size;
  }
}

TEST(Simd, SumOfPaddedBytesIsThePlainOneAtEveryLength) {
  constexpr size_t least = 320;
  for (size_t size = vector_size; size <= 1600; ++size) {
    for (const Buffer& bytes :
         {padded(noise(size, size), least), padded(Buffer(size, 0xff), least)}) {
      const Bytes some = Bytes(bytes).first(size);
      ASSERT_EQ(fold(sum_padded(some, least)),
                fold(sum_words_one_by_one(some.subspan(vector_size - 2))))
          << size;
    }
  }
}

}  // namespace
}  // namespace leasehold

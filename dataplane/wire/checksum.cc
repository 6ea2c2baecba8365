#include "dataplane/wire/checksum.h"

#include <algorithm>

namespace leasehold {

#if LEASEHOLD_AVX2
constinit const VectorSum::Table VectorSum::table = [] {
  Table filled;
  std::fill(filled.weights.begin() + step / 2, filled.weights.end(), 1);
  filled.top_bits.fill(0x8000);
  return filled;
}();
#endif

[[gnu::noinline]] uint32_t sum_words_portably(Bytes bytes) {
  const uint8_t* at = bytes.data();
  size_t left = bytes.size();
  uint64_t sum = 0;
  for (; left >= 4; at += 4, left -= 4) sum += load<uint32_t>(at);
  if (left >= 2) sum += load<uint16_t>(at);
  if (left % 2 != 0) sum += at[left - 1];
  return fold(sum);
}

}  // namespace leasehold

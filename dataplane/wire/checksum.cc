#include "dataplane/wire/checksum.h"

namespace leasehold {

[[gnu::noinline]] uint32_t sum_words_one_by_one(Bytes bytes) {
  const uint8_t* at = bytes.data();
  size_t left = bytes.size();
  uint64_t sum = 0;
  for (; left >= 4; at += 4, left -= 4) sum += load<uint32_t>(at);
  if (left >= 2) sum += load<uint16_t>(at);
  if (left % 2 != 0) sum += at[left - 1];
  return fold(sum);
}

}  // namespace leasehold

#pragma once

#include "lease-db/bytes.h"

// RFC 1071. The sum does not depend on byte order, so all of it is done in the machine's.

namespace leasehold {

// The sum of the bytes as 32-bit words, not yet folded. Such sums may be added to each other.
uint64_t sum_words(Bytes bytes);

constexpr uint16_t fold(uint64_t sum) {
  sum = (sum & 0xffffffff) + (sum >> 32);
  sum = (sum & 0xffff) + (sum >> 16);
  sum = (sum & 0xffff) + (sum >> 16);
  return static_cast<uint16_t>(sum + (sum >> 16));
}

}  // namespace leasehold

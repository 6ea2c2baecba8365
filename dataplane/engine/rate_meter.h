#pragma once

#include <array>

#include "lease-db/seconds.h"

namespace leasehold {

// Counts this second's requests of any number of senders in a small table. Senders that share a
// cell vote each other out, as in Misra and Gries's count of frequent items: a quiet one is soon
// forgotten and a noisy one stays. So a count may be too low, but is never too high.
class RateMeter {
 public:
  // Counts a request, and tells whether it is beyond the limit. `hash` is of its sender, with a
  // seed.
  bool exceeds(uint64_t hash, uint16_t limit, Seconds now) {
    Cell& cell = cells_[hash % cells_.size()];
    const Cell first = (hash >> 32 << 32) | (uint32_t{now} << 16) | 1;
    if (count_of(cell) <= 1 && cell != first) [[likely]] {
      cell = first;
      return false;
    }
    if (cell >> 16 == first >> 16) {
      if (count_of(cell) != UINT16_MAX) ++cell;
      return count_of(cell) > limit;
    }
    const bool is_same_second = static_cast<uint32_t>(cell ^ first) >> 16 == 0;
    cell = is_same_second ? cell - 1 : first;
    return false;
  }

 private:
  // From the top: 32 bits of its sender's hash, 16 of the second, and a count of 16.
  using Cell = uint64_t;

  static uint16_t count_of(Cell cell) { return static_cast<uint16_t>(cell); }

  std::array<Cell, 2048> cells_{};
};

}  // namespace leasehold

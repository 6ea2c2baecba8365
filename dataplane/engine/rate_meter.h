#pragma once

#include <array>

#include "base/seconds.h"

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
    const Cell empty = (hash >> 32 << 32) | (uint32_t{now} << 16);
    const bool is_its_own = (cell ^ empty) >> 16 == 0;
    if (count_of(cell) <= exchange) [[likely]] {
      cell = 1 + (is_its_own ? cell : empty);
    } else if (is_its_own) {
      if (count_of(cell) != UINT16_MAX) ++cell;
    } else {
      const bool is_same_second = static_cast<uint32_t>(cell ^ empty) >> 16 == 0;
      cell = is_same_second ? cell - 1 : empty + 1;
      return false;
    }
    return count_of(cell) > limit;
  }

 private:
  // From the top: 32 bits of its sender's hash, 16 of the second, and a count of 16.
  using Cell = uint64_t;

  // A sender with no more requests than these gives way at once, which takes no branch.
  static constexpr uint16_t exchange = 2;

  static uint16_t count_of(Cell cell) { return static_cast<uint16_t>(cell); }

  std::array<Cell, 2048> cells_{};
};

}  // namespace leasehold

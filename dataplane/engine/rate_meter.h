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
    const auto tag = static_cast<uint32_t>(hash >> 32);
    const auto second = static_cast<uint16_t>(now);
    Cell& cell = cells_[hash % cells_.size()];
    if (cell.second == second && cell.tag == tag) {
      if (cell.count != UINT16_MAX) ++cell.count;
      return cell.count > limit;
    }
    if (cell.second == second && cell.count > 1) {
      --cell.count;
    } else {
      cell = {tag, second, 1};
    }
    return false;
  }

 private:
  struct Cell {
    uint32_t tag = 0;
    uint16_t second = 0;
    uint16_t count = 0;
  };

  std::array<Cell, 2048> cells_{};
};

}  // namespace leasehold

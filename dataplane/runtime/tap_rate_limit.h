#pragma once

#include <algorithm>

#include "dataplane/engine/packet_handler.h"

namespace leasehold {

// How many received frames may go to the twin. Each costs a system call and a trip through the
// kernel's stack, a hundred times what dropping it does, so a flood of them would overflow the
// receive ring and take DHCP along. A worker that keeps up gives them all. One that is behind, as
// full bursts show, gives what it has saved up, and then a few of each burst.
class TapRateLimit {
 public:
  static constexpr size_t most_saved = 512;
  static constexpr size_t of_full_burst = 2;

  void note_burst(size_t frames) {
    left_ = std::min(left_ + (frames == max_burst ? of_full_burst : max_burst), most_saved);
  }

  bool take() {
    if (left_ == 0) return false;
    --left_;
    return true;
  }

 private:
  size_t left_ = most_saved;
};

}  // namespace leasehold

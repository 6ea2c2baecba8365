#include "bench/fleet/bare_loop.h"

#include <algorithm>
#include <array>

#include "dataplane/snapshot/hash.h"
#include "dataplane/wire/checksum.h"

namespace leasehold::bench {

// It prefetches as the server does, and rewrites the frame where it lies.
void BareLoop::receive(std::span<const Frame> frames, TxSink& tx) {
  std::array<Record*, max_burst> touched;
  std::array<BorrowedFrame, max_burst> replies;
  for (size_t i = 0; i < frames.size(); ++i) {
    touched[i] = &records_[(mix(++turn_) >> 32) * records_.size() >> 32];
    __builtin_prefetch(touched[i], 1);
  }
  for (size_t i = 0; i < frames.size(); ++i) {
    auto* frame = const_cast<uint8_t*>(frames[i].bytes.data());
    const bool v4 = frame[14] >> 4 == 4;
    const size_t udp = v4 ? 34 : 54;
    std::swap_ranges(frame, frame + 6, frame + 6);
    if (v4) {
      std::swap_ranges(frame + 26, frame + 30, frame + 30);
    } else {
      std::swap_ranges(frame + 22, frame + 38, frame + 38);
    }
    store(frame + udp + 8, ++touched[i]->uses);
    store(frame + udp + 6, static_cast<uint16_t>(~fold(sum_words(frames[i].bytes.subspan(udp)))));
    replies[i] = {frames[i].borrow(), static_cast<uint16_t>(frames[i].bytes.size()),
                  frames[i].port};
  }
  tx.send_borrowed({replies.data(), frames.size()});
}

}  // namespace leasehold::bench

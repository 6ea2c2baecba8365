#include "bench/fleet/echo.h"

#include <algorithm>
#include <array>

namespace leasehold::bench {

void Echo::receive(std::span<const Frame> frames, TxSink& tx) {
  TxSink& next = gate_ ? *gate_ : tx;
  std::array<BorrowedFrame, max_burst> borrowed;
  size_t count = 0;
  for (const Frame& frame : frames) {
    auto* macs = const_cast<uint8_t*>(frame.bytes.data());
    std::swap_ranges(macs, macs + 6, macs + 6);
    if (gate_ || frame.buffer == nullptr) {
      next.send(frame);
    } else {
      borrowed[count++] = {frame.borrow(), static_cast<uint16_t>(frame.bytes.size()), frame.port};
    }
  }
  if (count != 0) tx.send_borrowed({borrowed.data(), count});
}

}  // namespace leasehold::bench

#pragma once

#include <list>

#include "base/error.h"
#include "dataplane/engine/packet_handler.h"

namespace leasehold::test {

// Stands in for the buffers of a port that lends them.
class Lender {
 public:
  // Gives the service copies of the frames that it may borrow.
  void deliver(std::span<const Frame> frames, PacketHandler& handler, TxSink& tx) {
    std::vector<Frame> lent;
    for (const Frame& frame : frames) {
      Buffer& room = buffers_.emplace_back(std::max(frame.bytes.size(), lent_size), 0xa5);
      std::ranges::copy(frame.bytes, room.begin());
      lent.push_back({Bytes(room).first(frame.bytes.size()), frame.port,
                      reinterpret_cast<PortBuffer*>(&room)});
    }
    handler.receive(lent, tx);
    for (const Frame& frame : lent) {
      if (frame.buffer != nullptr) end_leases({frame.buffer});
    }
  }

  // Returns the frame that it holds. Throws if it is not out.
  Buffer end_leases(BorrowedFrame frame) {
    const auto found = std::ranges::find(buffers_, reinterpret_cast<Buffer*>(frame.buffer),
                                         [](Buffer& each) { return &each; });
    if (found == buffers_.end()) throw Error("a buffer came back twice");
    Buffer bytes = std::move(*found);
    buffers_.erase(found);
    bytes.resize(frame.size);
    return bytes;
  }

  size_t borrowed() const { return buffers_.size(); }

 private:
  std::list<Buffer> buffers_;
};

}  // namespace leasehold::test

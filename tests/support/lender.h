#pragma once

#include <list>

#include "dataplane/engine/service.h"
#include "lease-db/error.h"

namespace leasehold::test {

// Stands in for the buffers of a port that lends them.
class Lender {
 public:
  // Gives the service copies of the frames that it may borrow.
  void deliver(std::span<const Frame> frames, Service& service, Outlet& outlet) {
    std::vector<Frame> lent;
    for (const Frame& frame : frames) {
      Buffer& room = buffers_.emplace_back(std::max(frame.bytes.size(), lent_size), 0xa5);
      std::ranges::copy(frame.bytes, room.begin());
      lent.push_back({Bytes(room).first(frame.bytes.size()), frame.port,
                      reinterpret_cast<PortBuffer*>(&room)});
    }
    service.receive(lent, outlet);
    for (const Frame& frame : lent) {
      if (frame.buffer != nullptr) take_back({frame.buffer});
    }
  }

  // Returns the frame that it holds. Throws if it is not out.
  Buffer take_back(BorrowedFrame frame) {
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

#pragma once

#include <cstdint>
#include <string>

#include "base/descriptor.h"

namespace leasehold::storm {

// The client's side of the control socket of memif 2.0, as DPDK and VPP speak it. It lends the
// server one region of memory with one ring each way. Failures throw Error.
class MemifChannel {
 public:
  enum class Direction : uint8_t { from_server, to_server };

  explicit MemifChannel(std::string path);

  // In this order.
  void add_region(const Descriptor& memory, uint64_t size);
  void add_ring(Direction direction, uint32_t offset, uint8_t log2_slots, const Descriptor& wakeup);
  void start();

  // Once started, this becomes readable only when the server leaves.
  int descriptor() const { return socket_.get(); }
  [[noreturn]] void fail(const std::string& cause) const;

 private:
  void ask(uint16_t type, const auto& body, uint16_t answer, int attachment = -1);
  void expect(uint16_t type);

  std::string path_;
  Descriptor socket_;
};

}  // namespace leasehold::storm

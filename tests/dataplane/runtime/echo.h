#pragma once

#include <deque>

#include "dataplane/leases/counter.h"
#include "dataplane/runtime/runtime.h"

namespace leasehold {

// A broadcast UDP frame with nothing but what the filters read. It ends with a serial number and
// the worker that is to answer.
struct Probe {
  uint32_t serial = 0;
  uint8_t owner = 0;
  Family family = Family::v4;
  uint16_t udp_port = 67;
  uint16_t vlan = 0;
  size_t size = 342;

  Buffer frame() const {
    Buffer bytes(size);
    std::fill_n(bytes.begin(), 6, 0xff);
    bytes[6] = 0x02;
    uint8_t* ip = &bytes[vlan != 0 ? 18 : 14];
    if (vlan != 0) store_be32(&bytes[12], 0x8100U << 16 | vlan);
    const bool v4 = family == Family::v4;
    store_be16(ip - 2, v4 ? 0x0800 : 0x86dd);
    ip[0] = v4 ? 0x45 : 0x60;
    ip[v4 ? 9 : 6] = 17;
    store_be16(ip + (v4 ? 22 : 42), udp_port);
    store(&bytes[size - 5], serial);
    bytes.back() = owner;
    return bytes;
  }

  static uint32_t serial_of(Bytes frame) { return load<uint32_t>(frame.last(5).data()); }
};

// Sends each frame back from the worker that it names.
class Echo : public PacketHandler {
 public:
  explicit Echo(unsigned index) : index_(index) {}

  void receive(std::span<const Frame> frames, TxSink& tx) override {
    largest_burst.set(std::max(largest_burst.get(), frames.size()));
    for (const Frame& frame : frames) {
      if (frame.bytes.back() == index_) {
        ++answered;
        tx.send(frame);
      } else {
        tx.hand_over(frame, frame.bytes.back());
      }
    }
  }

  bool poll(TxSink& tx) override { return on_poll && on_poll(tx); }
  Wakeup& wakeup() override { return wakeup_; }

  Counter answered;
  Counter largest_burst;
  std::function<bool(TxSink&)> on_poll;

 private:
  unsigned index_;
  Wakeup wakeup_;
};

struct EchoServer {
  explicit EchoServer(std::vector<PortSpec> ports, unsigned workers = 1)
      : runtime({.ports = std::move(ports), .workers = workers}) {
    for (unsigned index = 0; index < workers; ++index) echoes.emplace_back(index);
  }

  void start() {
    std::vector<PacketHandler*> handlers;
    for (Echo& echo : echoes) handlers.push_back(&echo);
    runtime.start(handlers);
  }

  std::deque<Echo> echoes;
  Runtime runtime;
};

}  // namespace leasehold

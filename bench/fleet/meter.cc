#include "bench/fleet/meter.h"

#include <valgrind/callgrind.h>

namespace leasehold::bench {

Meter::Meter(Service& service, RingWire& wire, std::function<bool()> on_quiet)
    : service_(service), wire_(wire), on_quiet_(std::move(on_quiet)) {}

Meter::Reading Meter::run(Peer& peer, bool count_instructions) {
  reading_ = {};
  counts_instructions_ = count_instructions;
  peer_ = &peer;
  doorbell().ring();
  peer_.wait(&peer);
  return reading_;
}

void Meter::receive(std::span<const Frame> frames, Outlet& outlet) {
  unreceived_ -= frames.size();
  service_.receive(frames, outlet);
}

bool Meter::tend(Outlet& outlet) {
  if (service_.tend(outlet) || unreceived_ != 0) return true;
  Peer* peer = peer_;
  if (peer == nullptr) return false;
  if (started_) {
    if (counts_instructions_) CALLGRIND_TOGGLE_COLLECT;
    reading_.time += Clock::now() - *started_;
    started_.reset();
  }
  if (on_quiet_() || play(*peer)) {
    started_ = Clock::now();
    if (counts_instructions_) CALLGRIND_TOGGLE_COLLECT;
  } else {
    peer_ = nullptr;
    peer_.notify_one();
  }
  return true;
}

bool Meter::play(Peer& peer) {
  wire_.collect([&](Bytes reply) { peer.take_reply(reply); });
  std::vector<Bytes> requests;
  for (auto& buffer : buffers_) {
    const size_t size = peer.next_request(buffer);
    if (size == 0) break;
    requests.emplace_back(buffer.data(), size);
  }
  unreceived_ = wire_.inject(requests);
  reading_.requests += unreceived_;
  return unreceived_ != 0;
}

}  // namespace leasehold::bench

#include "bench/fleet/meter.h"

#include <valgrind/callgrind.h>

namespace leasehold::bench {

Meter::Meter(Service& service, RingWire& wire, std::function<bool()> on_quiet)
    : service_(service), wire_(wire), on_quiet_(std::move(on_quiet)) {}

Reading Meter::run(Peer& peer, Options options) {
  total_ = {};
  options_ = options;
  peer_ = &peer;
  doorbell().ring();
  peer_.wait(&peer);
  return total_;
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
    if (options_.counts_instructions) CALLGRIND_TOGGLE_COLLECT;
    batch_.time += Clock::now() - *started_;
    started_.reset();
  }
  if (on_quiet_() || play(*peer)) {
    started_ = Clock::now();
    if (options_.counts_instructions) CALLGRIND_TOGGLE_COLLECT;
  } else {
    peer_ = nullptr;
    peer_.notify_one();
  }
  return true;
}

bool Meter::play(Peer& peer) {
  wire_.collect([&](Bytes reply) { peer.take_reply(reply); });
  if (batch_.requests != 0) peer.note(batch_);
  total_ += batch_;
  requests_.clear();
  for (auto& room : std::span(rooms_).first(options_.batch)) {
    const Bytes request = peer.next_request(room);
    if (request.empty()) break;
    requests_.push_back(request);
  }
  unreceived_ = wire_.inject(requests_);
  batch_ = {.requests = unreceived_};
  return unreceived_ != 0;
}

}  // namespace leasehold::bench

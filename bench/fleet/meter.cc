#include "bench/fleet/meter.h"

#include <valgrind/callgrind.h>

namespace leasehold::bench {

Meter::Meter(PacketHandler& service, RingWire& wire, std::function<bool()> on_quiet)
    : service_(service), wire_(wire), on_quiet_(std::move(on_quiet)) {}

Reading Meter::run(Peer& peer, Options options) {
  total_ = {};
  options_ = options;
  peer_ = &peer;
  wakeup().signal();
  peer_.wait(&peer);
  return total_;
}

void Meter::receive(std::span<const Frame> frames, TxSink& tx) {
  unreceived_ -= frames.size();
  service_.receive(frames, tx);
}

bool Meter::poll(TxSink& tx) {
  if (service_.poll(tx) || unreceived_ != 0) return true;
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
  while (unreceived_ < options_.batch && inject_burst(peer)) {
  }
  batch_ = {.requests = unreceived_};
  return unreceived_ != 0;
}

// A burst at a time, or the peer's copies would take as much of the cache as the port's.
bool Meter::inject_burst(Peer& peer) {
  std::array<Bytes, max_burst> requests;
  size_t count = 0;
  for (; count < std::min(max_burst, options_.batch - unreceived_); ++count) {
    requests[count] = peer.next_request(rooms_[count]);
    if (requests[count].empty()) break;
  }
  unreceived_ += wire_.inject({requests.data(), count});
  return count == max_burst;
}

}  // namespace leasehold::bench

#include "bench/fleet/injector.h"

namespace leasehold::bench {
namespace {

// Unanswered requests. It covers a sync of milliseconds, and the worker has room to park them all.
constexpr uint64_t window = 12'288;
constexpr std::chrono::seconds timeout{10};

}  // namespace

Injector::Injector(PacketHandler& service, RingWire& wire, std::function<bool()> on_turn)
    : service_(service), wire_(wire), on_turn_(std::move(on_turn)) {}

Reading Injector::run(Peer& peer) {
  asked_ = answered_ = 0;
  quiet_since_.reset();
  const auto start = Clock::now();
  peer_ = &peer;
  wakeup().signal();
  peer_.wait(&peer);
  return {answered_, Clock::now() - start};
}

bool Injector::poll(TxSink& tx) {
  Peer* peer = peer_;
  if (peer == nullptr) return service_.poll(tx);
  on_turn_();
  const bool worked = service_.poll(tx);
  const size_t replies = wire_.collect([&](Bytes reply) { peer->take_reply(reply); });
  answered_ += replies;
  if (replies + inject(*peer) != 0) {
    quiet_since_.reset();
    return true;
  }
  if ((answered_ == asked_ && !peer->is_pacing()) || has_given_up()) {
    peer_ = nullptr;
    peer_.notify_one();
  }
  return worked;
}

size_t Injector::inject(Peer& peer) {
  if (asked_ - answered_ + max_burst > window) return 0;
  std::array<Bytes, max_burst> burst;
  size_t count = 0;
  while (count < max_burst && !(burst[count] = peer.next_request(rooms_[count])).empty()) ++count;
  asked_ += count;
  return wire_.inject({burst.data(), count});
}

bool Injector::has_given_up() {
  if (!quiet_since_) quiet_since_ = Clock::now();
  return Clock::now() - *quiet_since_ > timeout;
}

}  // namespace leasehold::bench

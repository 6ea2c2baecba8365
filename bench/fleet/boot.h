#pragma once

#include "bench/fleet/recording.h"
#include "tools/leasestorm/fleet.h"

namespace leasehold::bench {

// Every machine boots once, and checks what it is told.
class Boot final : public Peer {
 public:
  // The seed decides the machines' order. Their requests are added to `recording`, if it is given.
  Boot(storm::LoadPlan plan, uint64_t seed, Recording* recording = nullptr);

  Bytes next_request(Room room) override;
  void take_reply(Bytes frame) override;

  // Gives every machine another turn, in which it renews.
  void renew(Recording* recording = nullptr);
  // Throws Error unless every machine has its lease, and every reply was right.
  void check() const;

 private:
  storm::Fleet fleet_;
  uint64_t machines_;
  Recording* recording_;
};

}  // namespace leasehold::bench

#include "bench/fleet/boot.h"

#include <fmt/core.h>

#include "base/error.h"
#include "bench/fleet/workload.h"

namespace leasehold::bench {
namespace {

storm::LoadPlan for_boot(storm::LoadPlan plan, uint64_t seed) {
  plan.mode = storm::Mode::renew;  // A machine that knows of no lease gets one.
  plan.window = 1024;
  plan.seed = seed;
  return plan;
}

}  // namespace

Boot::Boot(storm::LoadPlan plan, uint64_t seed, Recording* recording)
    : fleet_(for_boot(plan, seed)), machines_(plan.clients), recording_(recording) {
  fleet_.set_next_hop(server_mac);
}

Bytes Boot::next_request(Room room) {
  const Bytes frame = room.first(fleet_.next_request(room.first<storm::max_request_size>(), {}));
  if (recording_ != nullptr && !frame.empty()) recording_->add(frame);
  return frame;
}

void Boot::take_reply(Bytes frame) { fleet_.receive(frame, storm::UdpChecksum::finished, {}); }

void Boot::renew(Recording* recording) {
  recording_ = recording;
  fleet_.start_afresh(machines_, {});
}

void Boot::check() const {
  const storm::RunCounters& tally = fleet_.tally();
  const uint64_t served = tally.leases + tally.renewals;
  if (served == machines_ && tally.violation_count() == 0) return;
  throw Error(fmt::format("{} of {} machines got a lease, with {} violations", served, machines_,
                          tally.violation_count()));
}

}  // namespace leasehold::bench

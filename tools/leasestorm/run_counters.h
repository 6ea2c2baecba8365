#pragma once

#include <array>
#include <string>
#include <vector>

#include "tools/leasestorm/plan.h"

namespace leasehold::storm {

// What a correct server never sends.
enum class Violation : uint8_t {
  bad_checksum,
  malformed,
  wrong_xid,
  wrong_echo,
  wrong_destination,
  wrong_address,
  duplicate_address,
};

inline constexpr std::array violation_names = {
    "bad-checksum",      "malformed",     "wrong-xid",        "wrong-echo",
    "wrong-destination", "wrong-address", "duplicate-address"};

// Durations in buckets that are at most 1/64 of their value wide.
class LatencyHistogram {
 public:
  void add(Time duration);

  uint64_t count() const { return count_; }
  // The time within which `share` (0 to 1) of the durations lie. Never an underestimate.
  Time percentile(double share) const;

 private:
  static constexpr unsigned precision_bits = 6;

  std::array<uint64_t, 64 << precision_bits> buckets_{};
  uint64_t count_ = 0;
  Time longest_{};
};

struct RunCounters {
  // Turns. One that has started is completed, refused, lost or still under way.
  uint64_t started = 0;
  uint64_t completed = 0;
  uint64_t refused = 0;
  uint64_t lost = 0;

  // Messages.
  uint64_t sent = 0;
  uint64_t retransmitted = 0;
  uint64_t received = 0;
  uint64_t late = 0;
  uint64_t leases = 0;
  uint64_t renewals = 0;

  LatencyHistogram offer_latency;
  LatencyHistogram ack_latency;

  std::array<uint64_t, violation_names.size()> violations{};
  std::vector<std::string> first_violations;

  uint64_t under_way() const { return started - completed - refused - lost; }
  uint64_t count(Violation violation) const { return violations[static_cast<size_t>(violation)]; }
  uint64_t violation_count() const;
};

}  // namespace leasehold::storm

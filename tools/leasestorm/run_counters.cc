#include "tools/leasestorm/run_counters.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

namespace leasehold::storm {

// A bucket's number reads like a float: an exponent, then the value's leading bits.
void LatencyHistogram::add(Time duration) {
  const uint64_t ns = duration.count();
  const unsigned shift = std::bit_width(ns >> (precision_bits + 1));
  ++buckets_[(shift << precision_bits) + (ns >> shift)];
  ++count_;
  longest_ = std::max(longest_, duration);
}

Time LatencyHistogram::percentile(double share) const {
  const auto rank = static_cast<uint64_t>(std::ceil(share * static_cast<double>(count_)));
  uint64_t bucket = 0;
  for (uint64_t seen = buckets_[0]; seen < rank;) seen += buckets_[++bucket];
  const uint64_t shift = std::max<uint64_t>(bucket >> precision_bits, 1) - 1;
  const uint64_t leading_bits = bucket - (shift << precision_bits);
  return std::min(Time(((leading_bits + 1) << shift) - 1), longest_);
}

uint64_t RunCounters::violation_count() const {
  return std::accumulate(violations.begin(), violations.end(), uint64_t{0});
}

}  // namespace leasehold::storm

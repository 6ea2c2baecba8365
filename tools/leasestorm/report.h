#pragma once

#include <string>

#include "tools/leasestorm/tally.h"

namespace leasehold::storm {

struct Outcome {
  Tally tally;
  // The measured span leaves out the wait for stragglers after --duration.
  Time measured{};
  uint64_t completed_in_time = 0;
  uint64_t dropped_locally = 0;
  double cpu_share = 0;
};

std::string progress_line(const Tally& tally, Time now);
std::string to_text(const Outcome& outcome);
std::string to_json(const Outcome& outcome);

}  // namespace leasehold::storm

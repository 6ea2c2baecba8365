#pragma once

#include <string>

#include "tools/leasestorm/run_counters.h"

namespace leasehold::storm {

struct RunResult {
  RunCounters tally;
  // The measured span leaves out the wait for stragglers after --duration.
  Time measured{};
  uint64_t completed_in_time = 0;
  uint64_t dropped_locally = 0;
  double cpu_share = 0;
};

std::string progress_line(const RunCounters& tally, Time now);
std::string to_text(const RunResult& outcome);
std::string to_json(const RunResult& outcome);

}  // namespace leasehold::storm

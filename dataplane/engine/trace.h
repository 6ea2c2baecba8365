#pragma once

#include <bitset>

#include "dataplane/engine/packet_handler.h"
#include "dataplane/snapshot/host.h"
#include "dataplane/wire/drop.h"

// What passes between a worker and those who trace it.

namespace leasehold {

// Whatever is set must match.
struct TraceFilter {
  Mac mac;
  HostId host = 0;
  std::optional<Range> subnet;
  Drop reason = Drop::none;
};

inline constexpr size_t max_traces = 4;

using TraceFilters = std::array<std::optional<TraceFilter>, max_traces>;

// One request, and what came of it.
struct TraceRecord {
  std::bitset<max_traces> matched;
  // For each filter that it matched: the records before it that there was no room or time for.
  std::array<uint32_t, max_traces> missed{};
  int64_t wall_ms = 0;
  Drop reason = Drop::none;
  Mac mac;
  HostId host = 0;
  Prefix subnet;
  FrameCopy request;  // empty for a reply that was dropped after all
  FrameCopy reply;
};

}  // namespace leasehold

#pragma once

#include <array>
#include <vector>

#include "base/address.h"
#include "base/seconds.h"
#include "control/api/process.h"
#include "dataplane/ports/port_facts.h"
#include "dataplane/wire/drop.h"

// What `status` and the metrics both report. Nothing here waits for a worker or a commit.

namespace leasehold {
class Runtime;
}  // namespace leasehold

namespace leasehold::api {

struct MessageCount {
  Family family;
  std::string_view type;
  uint64_t count = 0;
};

// The workers' counters, summed.
struct TrafficCounters {
  // All zero, as on a standby.
  TrafficCounters();
  explicit TrafficCounters(const ServerView& server);

  // Each type that a server can expect, and any other that has come.
  std::vector<MessageCount> received;
  std::vector<MessageCount> sent;
  std::array<uint64_t, drop_count> drops{};
  std::array<uint64_t, drop_count> refusals{};
  std::array<uint64_t, 2> fast_path{};  // by family
  uint64_t handed_over = 0;
  uint64_t relay_information_omitted = 0;
  uint64_t parked = 0;
};

struct PortStatus {
  PortFacts facts;
  PortCounters counters;
  bool up = false;

  std::array<std::pair<std::string_view, uint64_t>, 6> losses() const;
};

// `core` is null on a standby.
std::vector<PortStatus> port_statuses(const Runtime& runtime, const ServerView* server);

using LeaseCounts = std::array<std::pair<std::string_view, uint64_t>, 4>;
LeaseCounts leases_by_state(const ServerView& server);

// When the last draining lease ends; 0 if there is none.
Seconds draining_until(const ServerView& server);

inline constexpr std::array<std::string_view, 3> store_states{"ok", "full", "stalled"};
std::string_view store_state(const ServerView& server);

}  // namespace leasehold::api

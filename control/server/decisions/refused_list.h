#pragma once

#include <vector>

#include "control/server/decisions/decision.h"
#include "control/server/decisions/fair_table.h"

namespace leasehold::server {

// A machine that is not being served properly, or a relay or interface that has no subnet.
struct Refused {
  enum class Kind : uint8_t { refused, no_boot_file, wrong_rack };

  SharedDecision latest;
  Kind kind;
  uint64_t count;
  int64_t first_seen_ms;
};

std::string_view to_string(Refused::Kind kind);

// The group that a decision counts against in a FairTable: its host, or else its subnet.
uint64_t group_of(const Decision& decision);
inline uint64_t group_of(HostId host) { return uint64_t{1} << 63 | host; }

// Follows the decisions, and keeps one entry for each machine and family until it is served.
class RefusedList {
 public:
  static constexpr FairTable<Refused>::Limits limits{.bytes = size_t{16} << 20, .newcomers = 4096};
  static constexpr int64_t max_age_ms = int64_t{7} * 24 * 3600 * 1000;

  explicit RefusedList(uint64_t seed) : table_(limits, seed) {}

  void note(const SharedDecision& decision);
  // The newest first.
  std::vector<Refused> entries(int64_t now_ms) const;

 private:
  void add(uint64_t key, const SharedDecision& decision, Refused::Kind kind);
  void remove_settled(const Decision& decision);

  FairTable<Refused> table_;
};

}  // namespace leasehold::server

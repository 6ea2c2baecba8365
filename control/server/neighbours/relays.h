#pragma once

#include <map>
#include <set>

#include "control/server/commit/write_batch.h"
#include "control/server/neighbours/observation.h"
#include "control/server/neighbours/token_bucket.h"

namespace leasehold::server {

// The addresses that relays have lately given as their own, and what the store has yet to hear of
// them. They are no news to anybody, so they make no events.
class Relays {
 public:
  static constexpr size_t capacity = 250'000;

  // Reads the stored ones.
  explicit Relays(const Store& store);

  std::optional<Observation> find(Address address) const;
  // The lowest.
  Address first_within(Range range) const;
  const std::map<Address, Seconds>& last_seen() const { return last_seen_; }

  void record(Address address, Seconds now);
  void erase(Address address, WriteBatch& batch);
  void forget_stale(Seconds now);

  bool has_unwritten() const { return !unwritten_.empty(); }
  void write_some(WriteBatch& batch, TokenBucket& budget, Instant now);

 private:
  std::map<Address, Seconds> last_seen_;  // to within relay_refresh
  std::set<Address> unwritten_;
  Seconds next_sweep_ = 0;
};

}  // namespace leasehold::server

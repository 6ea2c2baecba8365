#pragma once

#include <map>
#include <set>
#include <unordered_map>

#include "control/server/commit/write_batch.h"
#include "control/server/neighbours/observation.h"
#include "control/server/neighbours/token_bucket.h"

namespace leasehold::server {

// The observations in memory, and what the store has yet to hear of them.
class Observations {
 public:
  static constexpr size_t max_per_mac = 1024;  // of those that no probe has proven

  // Reads the stored ones.
  Observations(const Store& store, size_t capacity);

  const Observation* find(Address address) const;
  std::vector<Observation> all() const;
  size_t size() const { return entries_.size(); }
  size_t conflicts() const { return conflicts_; }

  bool is_full() const { return size() >= capacity_; }
  bool has_too_many(Mac mac) const;
  // Which should give way to a newcomer. A flood says each thing once and a machine repeats
  // itself, so those that were seen once go first, and the others only for what is proven.
  std::optional<Address> least_credible(bool for_proven) const;

  // Adds or refreshes. Returns whether it is news: a new address, MAC or conflict.
  bool record(Observation observation);
  void erase(Address address);

  // One that has been neither seen nor postponed since `time`.
  std::optional<Address> unseen_since(Seconds time) const;
  // From now on unseen_since() takes it to be of this time.
  void postpone(Address address, Seconds time);

  // Writing. Each observation or erasure costs one of the budget.
  bool has_unwritten() const;
  void write_some(WriteBatch& batch, TokenBucket& budget, Instant now);
  void erase_now(std::span<const Address> addresses, WriteBatch& batch);

 private:
  struct Entry : Observation {
    Seconds checked = 0;      // its place in by_age_
    Seconds stored_seen = 0;  // last_seen as the store has it; 0 if the store lacks the entry
    bool is_news = false;

    bool is_hearsay() const { return source == Source::traffic && first_seen == last_seen; }
  };
  using ByTime = std::set<std::pair<Seconds, Address>>;

  void index(const Entry& entry);
  void unindex(const Entry& entry);
  void write(Entry& entry, WriteBatch& batch);
  void write_departure(WriteBatch& batch);

  const size_t capacity_;
  std::map<Address, Entry> entries_;
  ByTime by_age_;
  ByTime hearsay_;
  std::unordered_map<uint64_t, size_t> count_by_mac_;
  size_t conflicts_ = 0;

  // In the order of writing, so that a flood delays only its like.
  std::vector<Observation> departed_;
  std::set<Address> unwritten_;
  std::set<Address> unwritten_hearsay_;
};

}  // namespace leasehold::server

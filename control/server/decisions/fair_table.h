#pragma once

#include <absl/container/btree_set.h>
#include <absl/container/flat_hash_map.h>

#include <list>

#include "dataplane/snapshot/hash.h"

namespace leasehold::server {

// A map of bounded size whose entries belong to groups. To make room, the group with the most
// entries loses one: the oldest that was put only once, or else the oldest. So a flood of new keys
// displaces only entries of its own group, and those that recur last of all.
template <class Value>
class FairTable {
 public:
  struct Limits {
    size_t bytes;
    size_t newcomers;  // of one group: entries that were put only once
  };
  // What an entry takes beside its value, with a group to itself.
  static constexpr size_t entry_bytes = 256;

  FairTable(Limits limits, uint64_t seed)
      : limits_(limits), entries_(0, Hash{seed}), groups_(0, Hash{seed}) {}

  size_t size() const { return entries_.size(); }
  const Value* find(uint64_t key) const {
    const auto found = entries_.find(key);
    return found != entries_.end() ? &found->second->value : nullptr;
  }
  template <class Visitor>
  void for_each(Visitor visit) const {
    for (const auto& [key, entry] : entries_) visit(entry->value);
  }
  template <class Visitor>
  void for_each_in(uint64_t group, Visitor visit) const {
    const auto found = groups_.find(group);
    if (found == groups_.end()) return;
    for (const Entries* entries : {&found->second.newcomers, &found->second.regulars}) {
      for (const Entry& entry : *entries) visit(entry.value);
    }
  }

  // `bytes` is what the value holds on the heap.
  void put(uint64_t key, uint64_t group_key, Value value, size_t bytes) {
    const bool is_regular = erase(key);
    bytes += sizeof value + entry_bytes;
    bytes_ += bytes;
    change_group(group_key, [&](Group& group) {
      Entries& entries = is_regular ? group.regulars : group.newcomers;
      entries_[key] =
          entries.insert(entries.end(), {key, group_key, bytes, is_regular, std::move(value)});
      group.last_put = ++puts_;
    });
    if (const Entries& newcomers = groups_.at(group_key).newcomers;
        newcomers.size() > limits_.newcomers)
      erase(newcomers.front().key);
    while (bytes_ > limits_.bytes) {
      const Group& largest = groups_.at(ranks_.begin()->group);
      erase((largest.newcomers.empty() ? largest.regulars : largest.newcomers).front().key);
    }
  }

  // False if there was none.
  bool erase(uint64_t key) {
    const auto found = entries_.find(key);
    if (found == entries_.end()) return false;
    const auto entry = found->second;
    entries_.erase(found);
    bytes_ -= entry->bytes;
    change_group(entry->group, [&](Group& group) {
      (entry->is_regular ? group.regulars : group.newcomers).erase(entry);
    });
    return true;
  }

 private:
  struct Entry {
    uint64_t key;
    uint64_t group;
    size_t bytes;
    bool is_regular;
    Value value;
  };
  using Entries = std::list<Entry>;  // the oldest first

  struct Group {
    size_t size() const { return newcomers.size() + regulars.size(); }

    Entries newcomers;
    Entries regulars;
    uint64_t last_put = 0;
  };

  // The largest first, and of equal ones that which has been quiet longest.
  struct Rank {
    bool operator<(const Rank& other) const {
      return size != other.size ? size > other.size : last_put < other.last_put;
    }

    size_t size;
    uint64_t last_put;
    uint64_t group;
  };

  // Clients choose the keys.
  struct Hash {
    size_t operator()(uint64_t key) const { return mix(key ^ seed); }

    uint64_t seed;
  };

  template <class Change>
  void change_group(uint64_t key, Change change) {
    Group& group = groups_[key];
    ranks_.erase({group.size(), group.last_put, key});
    change(group);
    if (group.size() != 0) {
      ranks_.insert({group.size(), group.last_put, key});
    } else {
      groups_.erase(key);
    }
  }

  const Limits limits_;
  size_t bytes_ = 0;
  uint64_t puts_ = 0;
  absl::flat_hash_map<uint64_t, typename Entries::iterator, Hash> entries_;
  absl::flat_hash_map<uint64_t, Group, Hash> groups_;
  absl::btree_set<Rank> ranks_;
};

}  // namespace leasehold::server

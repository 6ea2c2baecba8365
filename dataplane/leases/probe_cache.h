#pragma once

#include <utility>
#include <vector>

#include "base/seconds.h"
#include "dataplane/snapshot/hash.h"

namespace leasehold {

// What a worker has lately asked control about addresses, and the answers. An eviction costs one
// more question. Each key has two places, or else a request that needs two colliding keys would
// evict its own answer at every retry.
class ProbeCache {
 public:
  enum class Topic : uint8_t { probe, holder, relay, relay_data };
  enum class Answer : uint8_t { none, silent, in_use };

  // `detail` tells apart the questions of one topic about one address.
  static uint64_t key(Topic topic, Address address, uint64_t detail = 0) {
    return mix(condense(address) ^ scatter(4 * detail + static_cast<uint64_t>(topic)));
  }

  // True once a second, since a question or its answer may be lost.
  bool should_ask(uint64_t key, Seconds now) {
    return std::exchange(claim(key).asked_at, now) != now;
  }
  bool is_asked_since(uint64_t key, Seconds time) const {
    const Entry& entry = entries_[place_of(key)];
    return entry.key == key && entry.asked_at >= time;
  }
  void answer(uint64_t key, Answer answer, Seconds now) {
    Entry& entry = claim(key);
    entry.answer = answer;
    entry.answered_at = now;
  }
  // None unless it came at that time or later.
  Answer answer_since(uint64_t key, Seconds time) const {
    const Entry& entry = entries_[place_of(key)];
    return entry.key == key && entry.answered_at >= time ? entry.answer : Answer::none;
  }
  void forget(uint64_t key) {
    if (Entry& entry = entries_[place_of(key)]; entry.key == key) entry = {};
  }

 private:
  static constexpr size_t size = size_t{1} << 15;

  struct Entry {
    uint64_t key = 0;
    Seconds asked_at = 0;
    Seconds answered_at = 0;
    Answer answer = Answer::none;
  };

  // Where it is, if it is anywhere.
  size_t place_of(uint64_t key) const {
    if (entries_[key % size].key == key) [[likely]]
      return key % size;
    return (key % size) ^ 1;
  }

  Entry& claim(uint64_t key) {
    Entry& entry = entries_[place_of(key)];
    if (entry.key == key) return entry;
    Entry& first = entries_[key % size];
    // An entry moves only once, so that it cannot keep evicting others.
    if (first.key != 0 && first.key % size == key % size) entry = first;
    return first = {key};
  }

  std::vector<Entry> entries_ = std::vector<Entry>(size);
};

}  // namespace leasehold

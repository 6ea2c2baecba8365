#pragma once

#include <memory>

#include "dataplane/protocol/reply_form.h"

namespace leasehold {

// The templates that a writer has written, by their forms' keys. When it is full it starts again: a
// fleet's are back after one reply each, and a request whose shape is not remembered adds none.
template <class Form>
class TemplateCache {
 public:
  using Key = decltype(std::declval<Form>().key());

  static constexpr size_t capacity_bytes = size_t{4} << 20;

  // Null if there is none. It is valid until the next add().
  const ReplyTemplate* find(const Key& key) const {
    const Entry* const* cell = &cells_[home_of(key)];
    for (const auto* const stop = cell + max_probes; *cell != nullptr;) {
      if ((*cell)->has(key)) [[likely]]
        return &(*cell)->reply;
      if (++cell == stop) break;
    }
    return nullptr;
  }

  // Returns the copy that it keeps.
  const ReplyTemplate& add(const Key& key, const ReplyTemplate& reply) {
    const size_t holes_at = round_up(sizeof(Entry) + reply.size, 8);
    const size_t size = round_up(holes_at + reply.holes.size_bytes(), 64);
    if (used_ + size > capacity_bytes || count_ == cell_count / 2) clear();
    uint8_t* const place = &memory_->bytes[used_];
    used_ += size;
    ++count_;

    auto* const holes = reinterpret_cast<ReplyTemplate::Hole*>(place + holes_at);
    std::uninitialized_copy(reply.holes.begin(), reply.holes.end(), holes);
    std::copy_n(reply.bytes, reply.size, place + sizeof(Entry));
    auto* const entry = new (place) Entry{key, reply};
    entry->reply.bytes = place + sizeof(Entry);
    entry->reply.holes = {holes, reply.holes.size()};
    const Entry** const home = &cells_[home_of(key)];
    *std::find(home, home + max_probes - 1, nullptr) = entry;
    return entry->reply;
  }

  void clear() {
    if (count_ != 0) cells_.fill(nullptr);
    used_ = count_ = 0;
  }

 private:
  static constexpr unsigned cell_bits = 14;
  static constexpr size_t cell_count = size_t{1} << cell_bits;
  static constexpr size_t max_probes = 8;

  // Its bytes and holes follow it.
  struct Entry {
    Key key;
    ReplyTemplate reply;

    bool has(const Key& wanted) const {
      for (size_t i = 0; i < key.size(); ++i) {
        if (key[i] != wanted[i]) return false;
      }
      return true;
    }
  };
  static_assert(sizeof(Entry) >= vector_size && std::is_trivially_destructible_v<Entry>);

  struct alignas(64) Memory {
    std::array<uint8_t, capacity_bytes> bytes;
  };

  static size_t home_of(const Key& key) {
    return fibonacci(key[0] + key[1] + (key[2] << 16) + (key[3] << 12)) >> (64 - cell_bits);
  }
  static constexpr size_t round_up(size_t size, size_t unit) {
    return (size + unit - 1) / unit * unit;
  }

  std::unique_ptr<Memory> memory_ = std::make_unique_for_overwrite<Memory>();
  size_t used_ = 0;
  size_t count_ = 0;
  std::array<const Entry*, cell_count + max_probes> cells_{};
};

}  // namespace leasehold

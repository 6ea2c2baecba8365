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

  struct Lookup {
    Key key;
    size_t home;
  };

  // A lookup has three steps, and each prefetches for the next.
  void begin(Lookup& lookup, const Key& key) const {
    lookup = {key, home_of(key)};
    prefetch_line(&cells_[lookup.home]);
  }
  void prefetch(const Lookup& lookup) const {
    prefetch_lines(&entry_of(cells_[lookup.home]), usual_entry_size);
  }
  // Null if there is none. It is valid until the next add().
  const ReplyTemplate* find(const Lookup& lookup) const {
    const Cell* cell = &cells_[lookup.home];
    for (const auto* const stop = cell + max_probes; *cell != 0;) {
      if (entry_of(*cell).has(lookup.key)) [[likely]]
        return &entry_of(*cell).reply;
      if (++cell == stop) break;
    }
    return nullptr;
  }

  // Returns the copy that it keeps.
  const ReplyTemplate& add(const Key& key, const ReplyTemplate& reply) {
    const size_t holes_at = round_up(sizeof(Entry) + reply.size, 8);
    const size_t size = round_up(holes_at + reply.holes.size_bytes(), unit);
    if (used_ + size > capacity_bytes || count_ == cell_count / 2) clear();
    Cell* const home = &cells_[home_of(key)];
    *std::find(home, home + max_probes - 1, 0) = static_cast<Cell>(used_ / unit);
    uint8_t* const place = &memory_->bytes[used_];
    used_ += size;
    ++count_;

    auto* const holes = reinterpret_cast<ReplyTemplate::Hole*>(place + holes_at);
    std::uninitialized_copy(reply.holes.begin(), reply.holes.end(), holes);
    std::copy_n(reply.bytes, reply.size, place + sizeof(Entry));
    auto* const entry = new (place) Entry{key, reply};
    entry->reply.bytes = place + sizeof(Entry);
    entry->reply.holes = {holes, reply.holes.size()};
    return entry->reply;
  }

  void clear() {
    if (count_ != 0) cells_.fill(0);
    used_ = unit;
    count_ = 0;
  }

 private:
  // Where an entry begins, in units; 0 for none.
  using Cell = uint16_t;
  static constexpr size_t unit = 64;
  static_assert(capacity_bytes / unit - 1 <= UINT16_MAX);

  static constexpr size_t usual_entry_size = 8 * unit;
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

  const Entry& entry_of(Cell cell) const {
    return *reinterpret_cast<const Entry*>(&memory_->bytes[cell * unit]);
  }
  static size_t home_of(const Key& key) {
    return fibonacci(key[0] + key[1] + (key[2] << 16) + (key[3] << 12)) >> (64 - cell_bits);
  }
  static constexpr size_t round_up(size_t size, size_t step) {
    return (size + step - 1) / step * step;
  }

  std::unique_ptr<Memory> memory_ = std::make_unique_for_overwrite<Memory>();
  size_t used_ = unit;
  size_t count_ = 0;
  std::array<Cell, cell_count + max_probes> cells_{};
};

}  // namespace leasehold

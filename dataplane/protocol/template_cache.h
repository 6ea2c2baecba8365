#pragma once

#include <memory>
#include <utility>

#include "dataplane/protocol/reply_form.h"
#include "dataplane/wire/checksum.h"

namespace leasehold {

// The templates that a writer has written, by their forms. When it is full it starts again: a
// fleet's are back after one reply each, and a request whose shape is not remembered adds none.
template <class Form>
class TemplateCache {
 public:
  static constexpr size_t capacity_bytes = size_t{4} << 20;

  // Where an entry begins, in units; 0 for none.
  using Cell = uint16_t;

  // Where a search begins. It prefetches the entry that is most likely wanted.
  const Cell* look_ahead(const Form& form) const {
    const Cell* const home = &cells_[home_of(form)];
    prefetch_lines(&entry_of(*home), sizeof(Entry) + usual_holes * sizeof(ReplyTemplate::Hole));
    return home;
  }
  // Null if there is none. It is valid until the next add().
  const ReplyTemplate* find(const Form& form, const Cell* home) const {
    for (const Cell* cell = home; *cell != 0;) {
      if (entry_of(*cell).has(form)) [[likely]]
        return &entry_of(*cell).reply;
      if (++cell == home + max_probes) break;
    }
    return nullptr;
  }

  // The template must have its headers. Returns the copy that it keeps.
  const ReplyTemplate& add(const Form& form, const ReplyTemplate& reply) {
    if (used_ + max_entry_size > capacity_bytes || count_ == cell_count / 2) clear();
    const uint8_t* const frame = add_frame(reply.frame(Form::family));
    Cell* const home = &cells_[home_of(form)];
    *std::find(home, home + max_probes - 1, 0) = static_cast<Cell>(used_ / unit);
    uint8_t* const place = take_room(sizeof(Entry) + reply.holes.size_bytes());
    ++count_;

    auto* const holes = reinterpret_cast<ReplyTemplate::Hole*>(place + sizeof(Entry));
    std::uninitialized_copy(reply.holes.begin(), reply.holes.end(), holes);
    auto* const entry = new (place) Entry{form, reply};
    entry->reply.bytes = frame + payload_offset(Form::family, 0);
    entry->reply.holes = {holes, reply.holes.size()};
    return entry->reply;
  }

  void clear() {
    if (count_ == 0) return;
    cells_.fill(0);
    frames_.fill({});
    used_ = unit;
    count_ = 0;
  }

 private:
  static_assert(std::has_unique_object_representations_v<Form> && sizeof(Form) >= vector_size &&
                sizeof(Form) <= 2 * vector_size);

  static constexpr size_t unit = 64;
  static_assert(capacity_bytes / unit - 1 <= UINT16_MAX);

  static constexpr unsigned cell_bits = 14;
  static constexpr size_t cell_count = size_t{1} << cell_bits;
  static constexpr size_t max_probes = 8;
  static constexpr size_t usual_holes = 8;
  static constexpr unsigned frame_bits = 11;

  static const uint8_t* bytes_of(const Form& form) {
    return reinterpret_cast<const uint8_t*>(&form);
  }

  // Its holes follow it.
  struct Entry {
    Form form;
    ReplyTemplate reply;

    bool has(const Form& wanted) const {
      constexpr size_t last = sizeof(Form) - vector_size;
      const uint8_t *one = bytes_of(form), *other = bytes_of(wanted);
      return is_zero((vector_at(one).lanes ^ vector_at(other).lanes) |
                     (vector_at(one + last).lanes ^ vector_at(other + last).lanes));
    }
  };
  static_assert(std::is_trivially_destructible_v<Entry>);

  static constexpr size_t max_entry_size = 2 * unit + max_padded_size + sizeof(Entry) +
                                           ReplyTemplate::max_size * sizeof(ReplyTemplate::Hole);

  struct alignas(64) Memory {
    std::array<uint8_t, capacity_bytes> bytes;
  };

  const Entry& entry_of(Cell cell) const {
    return *reinterpret_cast<const Entry*>(&memory_->bytes[cell * unit]);
  }
  static size_t home_of(const Form& form) {
    uint64_t hash = 0;
    for (size_t at = 0; at < sizeof(Form); at += 8) hash += load<uint64_t>(bytes_of(form) + at);
    return fibonacci(hash) >> (64 - cell_bits);
  }
  uint8_t* take_room(size_t size) {
    return &memory_->bytes[std::exchange(used_, used_ + (size + unit - 1) / unit * unit)];
  }
  // Many shapes get the same reply but for its holes, and one copy is more often in the cache.
  const uint8_t* add_frame(Bytes frame) {
    const Bytes padded(frame.data(), padded_size(frame.size(), least_padded_size(Form::family)));
    Bytes& kept = frames_[fibonacci(sum_words(padded)) >> (64 - frame_bits)];
    if (!equal(kept, padded)) {
      uint8_t* const room = take_room(padded.size());
      kept = {room, std::ranges::copy(padded, room).out};
    }
    return kept.data();
  }

  std::unique_ptr<Memory> memory_ = std::make_unique_for_overwrite<Memory>();
  size_t used_ = unit;
  size_t count_ = 0;
  std::array<Cell, cell_count + max_probes> cells_{};
  std::array<Bytes, size_t{1} << frame_bits> frames_;
};

}  // namespace leasehold

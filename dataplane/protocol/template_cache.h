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
    prefetch_line(&entry_of(*home));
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
    if (used_ + most_added > capacity_bytes || count_ == cell_count / 2) clear();
    const ReplyTemplate& kept = keep(reply);
    Cell* const home = &cells_[home_of(form)];
    *std::find(home, home + max_probes - 1, 0) = static_cast<Cell>(used_ / unit);
    new (take_room(sizeof(Entry))) Entry{form, kept};
    ++count_;
    return kept;
  }

  void clear() {
    if (count_ == 0) return;
    cells_.fill(0);
    by_content_.fill(nullptr);
    used_ = unit;
    count_ = 0;
  }

 private:
  static_assert(std::has_unique_object_representations_v<Form> && sizeof(Form) >= vector_size &&
                sizeof(Form) <= 2 * vector_size);

  using Hole = ReplyTemplate::Hole;

  static constexpr size_t unit = 64;
  static_assert(capacity_bytes / unit - 1 <= UINT16_MAX);
  static constexpr size_t most_added =
      4 * unit + sizeof(ReplyTemplate) + ReplyTemplate::max_size * sizeof(Hole) + max_padded_size;

  static constexpr unsigned cell_bits = 14;
  static constexpr size_t cell_count = size_t{1} << cell_bits;
  static constexpr size_t max_probes = 8;
  static constexpr unsigned content_bits = 12;

  static const uint8_t* bytes_of(const Form& form) {
    return reinterpret_cast<const uint8_t*>(&form);
  }

  struct Entry {
    Form form;
    const ReplyTemplate& reply;

    bool has(const Form& wanted) const {
      constexpr size_t last = sizeof(Form) - vector_size;
      const uint8_t *one = bytes_of(form), *other = bytes_of(wanted);
      return is_zero((vector_at(one).lanes ^ vector_at(other).lanes) |
                     (vector_at(one + last).lanes ^ vector_at(other + last).lanes));
    }
  };
  static_assert(sizeof(Entry) <= unit && std::is_trivially_destructible_v<ReplyTemplate>);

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

  // Many forms have the same template, and one copy of it is more often in the processor's cache.
  const ReplyTemplate& keep(const ReplyTemplate& reply) {
    const Bytes frame = reply.frame(Form::family);
    uint64_t hash = sum_words(frame);
    for (const Hole& hole : reply.holes) hash = mix(hash + std::bit_cast<uint64_t>(hole));
    const ReplyTemplate*& known = by_content_[fibonacci(hash) >> (64 - content_bits)];
    if (known != nullptr && known->is_same_as(reply, Form::family)) return *known;

    uint8_t* const head = take_room(sizeof reply + reply.holes.size_bytes());
    auto* const holes = reinterpret_cast<Hole*>(head + sizeof reply);
    std::uninitialized_copy(reply.holes.begin(), reply.holes.end(), holes);
    const size_t frame_size = padded_size(frame.size(), least_padded_size(Form::family));
    uint8_t* const bytes = take_room(frame_size);
    std::copy_n(frame.data(), frame_size, bytes);
    auto* const copy = new (head) ReplyTemplate(reply);
    copy->bytes = bytes + payload_offset(Form::family, 0);
    copy->holes = {holes, reply.holes.size()};
    return *(known = copy);
  }

  std::unique_ptr<Memory> memory_ = std::make_unique_for_overwrite<Memory>();
  size_t used_ = unit;
  size_t count_ = 0;
  std::array<Cell, cell_count + max_probes> cells_{};
  std::array<const ReplyTemplate*, size_t{1} << content_bits> by_content_{};
};

}  // namespace leasehold

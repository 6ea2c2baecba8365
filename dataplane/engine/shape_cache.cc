#include "dataplane/engine/shape_cache.h"

#include <utility>

namespace leasehold {

// A frame's pinned bytes, a vector at a time.
struct ShapeCache::ShapePattern {
  // These are compared without a loop.
  static constexpr size_t usual_windows(Family family) { return family == Family::v4 ? 7 : 8; }
  static constexpr size_t max_windows = 16;

  struct alignas(64) Window {
    std::array<uint8_t, vector_size> mask;
    std::array<uint8_t, vector_size> bytes;
  };

  // False if the pins are too many.
  bool take(Bytes frame, const uint8_t* mask) {
    window_count = 0;
    const auto add_window = [&](size_t offset) {
      Window& window = windows[window_count];
      offsets[window_count++] = static_cast<uint16_t>(offset);
      vector_at(window.mask.data()).lanes = vector_at(mask + offset).lanes;
      vector_at(window.bytes.data()).lanes =
          vector_at(mask + offset).lanes & vector_at(&frame[offset]).lanes;
    };
    for (size_t at = 0; at < frame.size(); at += vector_size) {
      const void* pin = std::memchr(mask + at, 0xff, frame.size() - at);
      if (pin == nullptr) break;
      if (window_count == max_windows) return false;
      at = std::min<size_t>(static_cast<const uint8_t*>(pin) - mask, frame.size() - vector_size);
      add_window(at);
    }
    const uint16_t needed = window_count;
    while (window_count < usual_windows(Family::v6)) add_window(0);
    window_count = needed;
    return true;
  }

  // For a frame of its size.
  bool fits(const uint8_t* frame, Family family) const {
    Vector wrong{};
    const auto compare = [&](size_t i) {
      wrong |= (vector_at(frame + offsets[i]).lanes & vector_at(windows[i].mask.data()).lanes) ^
               vector_at(windows[i].bytes.data()).lanes;
    };
#pragma GCC unroll 8
    for (size_t i = 0; i < usual_windows(family); ++i) compare(i);
    for (size_t i = usual_windows(family); i < window_count; ++i) compare(i);
    return is_zero(wrong);
  }

  std::optional<uint8_t> pinned_at(size_t offset) const {
    for (size_t i = 0; i < window_count; ++i) {
      const size_t within = offset - offsets[i];
      if (within < vector_size && windows[i].mask[within] != 0) return windows[i].bytes[within];
    }
    return std::nullopt;
  }

  uint64_t digest() const {
    uint64_t hash = 0;
    for (const Window& window : std::span(windows).first(window_count)) {
      for (size_t at = 0; at < vector_size; at += 8)
        hash = scatter(hash + load<uint64_t>(&window.bytes[at]));
    }
    return hash;
  }

  uint16_t window_count;
  std::array<uint16_t, max_windows> offsets;
  std::array<Window, max_windows> windows;
};

struct ShapeCache::Shape {
  RequestLayout layout;
  ShapePattern pattern;
};

ShapeCache::ShapeCache()
    : shapes_(std::allocator<Shape>().allocate(capacity + 1)),
      children_(std::allocator<Children>().allocate(capacity)) {}

ShapeCache::~ShapeCache() {
  std::allocator<Shape>().deallocate(shapes_, capacity + 1);
  std::allocator<Children>().deallocate(children_, capacity);
}

void ShapeCache::clear() {
  roots_ = {};
  shape_count_ = branch_count_ = 0;
  has_overflowed_ = false;
  credit_ = capacity * frames_per_trial;
}

const ShapeCache::Shape* ShapeCache::candidate_for(Bytes frame) const {
  if (frame.size() >= roots_.size()) [[unlikely]]
    return nullptr;
  ptrdiff_t node = roots_[frame.size()];
  while (node < 0) node = children_[~node][frame[branches_[~node].offset]];
  if (node == 0) [[unlikely]]
    return nullptr;
  const Shape& shape = shapes_[node];
  prefetch_lines(&shape.pattern, offsetof(ShapePattern, windows) + sizeof(ShapePattern::Window));
  prefetch_line(&shape.layout);
  return &shape;
}

const RequestLayout* ShapeCache::find(const uint8_t* frame, Family family, const Shape* candidate) {
  if (candidate == nullptr || !candidate->pattern.fits(frame, family)) [[unlikely]]
    return nullptr;
  return &candidate->layout;
}

[[gnu::noinline]] void ShapeCache::learn(const Snapshot& snapshot, Bytes frame, Family family) {
  if (credit_ < frames_per_trial) return;
  // An earlier frame of the burst may have taught it.
  if (find(frame.data(), family, candidate_for(frame)) != nullptr) return;
  credit_ -= frames_per_trial;
  MatchedBytes matched(frame);
  ParsedLayout layout;
  layout.parse(snapshot, frame, &matched);
  ShapePattern pattern;
  if (!pattern.take(frame, matched.mask())) return;
  const uint64_t digest = mix(pattern.digest() + frame.size());
  const auto mark = static_cast<uint32_t>(digest >> 32);
  if (std::exchange(seen_once_[digest % seen_once_.size()], mark) != mark) return;

  has_overflowed_ = shape_count_ == capacity;
  if (has_overflowed_) return;
  layout.shape = static_cast<uint16_t>(++shape_count_);
  new (&shapes_[shape_count_]) Shape{static_cast<const RequestLayout&>(layout), pattern};
  insert(static_cast<Node>(shape_count_), frame, matched);
}

// One that agrees with the frame for as long as any does.
ShapeCache::Node ShapeCache::shape_like(Bytes frame) const {
  Node node = roots_[frame.size()];
  while (node < 0) {
    const Branch& branch = branches_[~node];
    node = children_[~node][frame[branch.offset]];
    if (node == 0) return branch.any_shape;
  }
  return node;
}

void ShapeCache::insert(Node shape, Bytes frame, const MatchedBytes& matched) {
  Node* place = &roots_[frame.size()];
  if (const Node other = shape_like(frame)) {
    // The parser read the same bytes of both, up to the first that differs.
    const ShapePattern& others = shapes_[other].pattern;
    uint16_t offset = 0;
    for (const uint16_t read : matched.in_order()) {
      offset = read;
      if (others.pinned_at(offset) != frame[offset]) break;
      if (*place < 0 && branches_[~*place].offset == offset)
        place = &children_[~*place][frame[offset]];
    }
    if (*place > 0 || branches_[~*place].offset != offset) {
      branches_[branch_count_] = {offset, shape};
      Children& children = *new (&children_[branch_count_]) Children{};
      children[others.pinned_at(offset).value_or(0)] = *place;
      *place = static_cast<Node>(~branch_count_++);
    }
    place = &children_[~*place][frame[offset]];
  }
  *place = shape;
}

}  // namespace leasehold

#pragma once

#include <memory>

#include "dataplane/engine/packet_handler.h"
#include "dataplane/protocol/request_layout.h"
#include "dataplane/wire/simd.h"

namespace leasehold {

// The layouts that the parser has found, each with the bytes that it read to find it. A frame that
// agrees with one in those bytes and in size need not be parsed.
//
// The shapes of each size form a radix tree, which branches where the parser first read different
// bytes in them. A shape is taken in when it is seen a second time, so a flood in which no two
// frames are alike adds nothing.
class ShapeCache {
 public:
  static constexpr size_t capacity = 4096;
  // Learning costs a second parse, so it is tried for at most one frame in so many.
  static constexpr size_t frames_per_trial = 16;

  ShapeCache();
  ~ShapeCache();

  struct Shape;

  // The one shape that may fit, which it prefetches; or null.
  const Shape* candidate_for(Bytes frame) const;
  // Null unless it fits. The layout is valid until clear().
  static const RequestLayout* find(const uint8_t* frame, Family family, const Shape* candidate);
  // For a frame that was not found, and whose layout is shared.
  void learn(const Snapshot& snapshot, Bytes frame, Family family);
  void count_frames(size_t count) {
    credit_ = std::min(credit_ + count, capacity * frames_per_trial);
  }

  // Whether it has had to turn a shape away.
  bool has_overflowed() const { return has_overflowed_; }
  void clear();

 private:
  // 0 for nothing, a shape's number from 1, or the complement of a branch's.
  using Node = int16_t;

  struct ShapePattern;
  // All shapes beneath it agree in what the parser read before the byte at `offset`.
  struct Branch {
    uint16_t offset;
    Node any_shape;
  };
  using Children = std::array<Node, 256>;  // of a branch, by that byte

  void insert(Node shape, Bytes frame, const MatchedBytes& matched);
  Node shape_like(Bytes frame) const;

  // Only those in use are ever touched.
  Shape* const shapes_;
  Children* const children_;
  size_t shape_count_ = 0;
  size_t branch_count_ = 0;
  bool has_overflowed_ = false;
  size_t credit_ = capacity * frames_per_trial;   // in frames
  std::array<Node, max_frame_size + 1> roots_{};  // by size
  std::array<Branch, capacity> branches_;
  std::array<uint32_t, capacity> seen_once_{};  // digests of patterns
};

}  // namespace leasehold

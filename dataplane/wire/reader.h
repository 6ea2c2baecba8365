#pragma once

#include <array>

#include "base/bytes.h"

namespace leasehold {

// Where a value lies in a frame or message.
struct Extent {
  constexpr Extent() = default;
  constexpr Extent(size_t at, size_t bytes)
      : offset(static_cast<uint16_t>(at)), size(static_cast<uint16_t>(bytes)) {}

  // No value begins at 0. One that is present may yet be empty.
  constexpr bool is_present() const { return offset != 0; }
  constexpr bool empty() const { return size == 0; }
  constexpr size_t end() const { return size_t{offset} + size; }
  constexpr Extent first(size_t count) const { return {offset, count}; }
  constexpr Extent after(size_t count) const { return {offset + count, size - count}; }
  constexpr Bytes in(const uint8_t* message) const { return {message + offset, size}; }

  uint16_t offset = 0;
  uint16_t size = 0;
};

// The bytes of a frame that a parser has read. Another frame of the same size that agrees in them
// has the same *shape*: the parser would take the same steps through it, and find the same layout.
class MatchedBytes {
 public:
  static constexpr size_t max_size = 1536;

  explicit MatchedBytes(Bytes frame) : frame_(frame.data()) {
    std::memset(mask_.data(), 0, frame.size());
  }

  [[gnu::noinline]] void add(Bytes read) {
    for (const uint8_t& byte : read) {
      const auto offset = static_cast<uint16_t>(&byte - frame_);
      if (mask_[offset] == 0) order_[count_++] = offset;
      mask_[offset] = 0xff;
    }
  }

  // A byte for each of the frame's: 0xff if it was read, else 0.
  const uint8_t* mask() const { return mask_.data(); }
  // Their offsets, the first that was read first.
  std::span<const uint16_t> in_order() const { return {order_.data(), count_}; }

 private:
  const uint8_t* frame_;
  size_t count_ = 0;
  std::array<uint8_t, max_size> mask_;
  std::array<uint16_t, max_size> order_;
};

// All that a parser sees of a frame. What it reads becomes part of the shape, so wherever it can,
// it only tells where a client's own values are.
class Reader {
 public:
  explicit Reader(Bytes bytes, MatchedBytes* matched = nullptr)
      : bytes_(bytes), matched_(matched) {}

  size_t size() const { return bytes_.size(); }
  Reader within(Extent part) const { return Reader(part.in(bytes_.data()), matched_); }

  Bytes read(Extent part) const { return read(part.offset, part.size); }
  uint8_t u8(size_t at) const { return read(at, 1)[0]; }
  uint16_t be16(size_t at) const { return load_be16(read(at, 2).data()); }
  uint32_t be32(size_t at) const { return load_be32(read(at, 4).data()); }
  // For a value that is read later, by code whose result is remembered with the shape.
  void pin(Extent part) const { read(part); }

 private:
  Bytes read(size_t at, size_t count) const {
    const Bytes part(bytes_.data() + at, count);
    if (matched_ != nullptr) [[unlikely]]
      matched_->add(part);
    return part;
  }

  Bytes bytes_;
  MatchedBytes* matched_;
};

}  // namespace leasehold

#pragma once

#include "tools/leasestorm/checksum.h"
#include "tools/leasestorm/frame.h"

namespace leasehold::storm {

// A blank's offset in its frame. What is written to none lands in the Ethernet header, which is
// written last: that spares a branch that a mixed fleet would mispredict.
using TemplateField = uint16_t;

// A sealed UDP frame with zeros for its addresses, and blanks in its payload.
class TemplateFrame {
 public:
  Bytes frame() const { return frame_; }

 protected:
  FrameWriter begin(Family family) {
    frame_.assign(max_request_size, 0);
    return FrameWriter(&frame_[headers_size(family)]);
  }

  TemplateField blank(FrameWriter& out, size_t size) const {
    return out.zeros(size).at() - size - frame_.data();
  }

  void finish_frame(const uint8_t* end, Family family, uint16_t from_port, uint16_t to_port) {
    const Address zero = family == Family::v4 ? Address::v4(0) : Address();
    frame_.resize(finish_datagram(frame_.data(), end, {{}, zero, from_port}, {{}, zero, to_port}));
    frame_.shrink_to_fit();
  }

 private:
  Buffer frame_;
};

// A copy of an original, whose blanks are filled in. Blanks hold zeros, so the checksums only need
// what is written added to them (RFC 1624).
template <Family family>
class PacketTemplate {
 public:
  PacketTemplate(const TemplateFrame& original, FrameSpace frame)
      : original_(original.frame()), frame_(frame.data()) {
    std::memcpy(frame_, original_.data(), original_.size());
  }

  void u32(TemplateField blank, uint32_t value) { fill(blank, __builtin_bswap32(value)); }

  void mac(TemplateField blank, Mac value) {
    store(frame_ + blank, value);
    add(blank, value.bits());
  }

  void address(TemplateField blank, Address value) {
    if (family == Family::v4) return u32(blank, value.as_v4());
    const uint64_t high = __builtin_bswap64(value.high()), low = __builtin_bswap64(value.low());
    store(frame_ + blank, high);
    store(frame_ + blank + sizeof high, low);
    add(blank, (high >> 32) + (high & UINT32_MAX) + (low >> 32) + (low & UINT32_MAX));
  }

  // Last of all. The ports are the original's. Returns the frame's size.
  size_t finish_frame(Mac from_mac, Address from, Mac to_mac, Address to) {
    std::memcpy(frame_, original_.data(), longest_blank);
    FrameWriter(frame_).mac(to_mac).mac(from_mac);
    const uint64_t payload_sum = sum_;
    address(v4 ? 26 : 22, from);
    address(v4 ? 30 : 38, to);
    if (v4) store(frame_ + ip_checksum, amended(ip_checksum, sum_ - payload_sum));
    store(frame_ + udp_checksum, for_udp(amended(udp_checksum, sum_)));
    return original_.size();
  }

 private:
  static constexpr bool v4 = family == Family::v4;
  static constexpr size_t longest_blank = 16;
  static constexpr TemplateField ip_checksum = 24, udp_checksum = headers_size(family) - 2;

  void fill(TemplateField blank, uint32_t raw) {
    store(frame_ + blank, raw);
    add(blank, raw);
  }

  // RFC 1071 §2 (B): at an odd offset, the bytes count with their places swapped.
  void add(TemplateField blank, uint64_t raw) {
    sum_ += (raw << blank % 2 * 8) * uint64_t{blank != 0};
  }

  uint16_t amended(TemplateField checksum, uint64_t added) const {
    return complement((load<uint16_t>(&original_[checksum]) ^ 0xffffU) + added);
  }

  Bytes original_;
  uint8_t* frame_;
  uint64_t sum_ = 0;
};

}  // namespace leasehold::storm

#pragma once

#include <array>

#include "base/bytes.h"

namespace leasehold {

using NameBuffer = std::array<uint8_t, 255>;

// RFC 2132 §2.
inline Bytes without_trailing_nuls(Bytes text) {
  while (!text.empty() && text.back() == 0) text = text.first(text.size() - 1);
  return text;
}

// Turns uncompressed labels (RFC 1035 §3.1) into dotted text in `buffer`. Empty if malformed.
inline Bytes dotted_name(Bytes labels, NameBuffer& buffer) {
  if (labels.size() > buffer.size()) return {};
  size_t size = 0;
  while (!labels.empty() && labels[0] != 0) {
    const size_t length = labels[0];
    if (length > 63 || length >= labels.size()) return {};
    if (size != 0) buffer[size++] = '.';
    copy_short(&buffer[size], labels.subspan(1, length));
    size += length;
    labels = labels.subspan(1 + length);
  }
  return {buffer.data(), size};
}

}  // namespace leasehold

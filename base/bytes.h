#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace leasehold {

using Bytes = std::span<const uint8_t>;
using Buffer = std::vector<uint8_t>;
using Uint128 = __uint128_t;

// Unaligned access, in the machine's byte order.
template <class T>
T load(const uint8_t* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
void store(uint8_t* to, const T& value) {
  std::memcpy(to, &value, sizeof value);
}

// Unaligned access, in network byte order.
inline uint16_t load_be16(const uint8_t* from) { return __builtin_bswap16(load<uint16_t>(from)); }
inline uint32_t load_be32(const uint8_t* from) { return __builtin_bswap32(load<uint32_t>(from)); }
inline uint64_t load_be64(const uint8_t* from) { return __builtin_bswap64(load<uint64_t>(from)); }
inline void store_be16(uint8_t* to, uint16_t value) { store(to, __builtin_bswap16(value)); }
inline void store_be32(uint8_t* to, uint32_t value) { store(to, __builtin_bswap32(value)); }
inline void store_be64(uint8_t* to, uint64_t value) { store(to, __builtin_bswap64(value)); }

inline constexpr size_t max_short_size = 32;

// For the few bytes of an option or a name, which a call to memcpy would cost more than.
[[gnu::always_inline]] inline void copy_short(uint8_t* to, Bytes bytes) {
  const uint8_t* const from = bytes.data();
  const size_t size = bytes.size();
  const auto copy_ends = [&]<class Word>(Word) {
    store(to, load<Word>(from));
    store(to + size - sizeof(Word), load<Word>(from + size - sizeof(Word)));
  };
  if (size > max_short_size) [[unlikely]] {
    std::memcpy(to, from, size);
  } else if (size >= 16) {
    copy_ends(Uint128{});
  } else if (size >= 8) {
    copy_ends(uint64_t{});
  } else if (size >= 4) [[likely]] {
    copy_ends(uint32_t{});
  } else if (size != 0) {
    to[0] = from[0];
    to[size / 2] = from[size / 2];
    to[size - 1] = from[size - 1];
  }
}

// In pieces, as a memset of a few hundred bytes becomes a `rep stos` that is slow to start.
template <size_t size>
void zero_bytes(void* memory) {
  static_assert(size % 16 == 0);
#pragma GCC unroll 32
  for (size_t at = 0; at < size; at += 16) std::memset(static_cast<uint8_t*>(memory) + at, 0, 16);
}

inline Bytes bytes_of(std::string_view text) {
  return {reinterpret_cast<const uint8_t*>(text.data()), text.size()};
}

inline std::string_view text_of(Bytes bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

inline bool equal(Bytes a, Bytes b) { return text_of(a) == text_of(b); }

// "01:52:54:00"
std::string to_hex(Bytes bytes);

// Pairs of hex digits in either case, bare or grouped by colons, dashes or dots.
std::optional<Buffer> parse_hex(std::string_view text);

// A client's bytes as printable ASCII: a backslash and whatever else is not printable is \xNN.
std::string to_printable(Bytes bytes);

}  // namespace leasehold

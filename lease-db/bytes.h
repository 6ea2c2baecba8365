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

#pragma once

#include <array>
#include <compare>

#include "base/bytes.h"

namespace leasehold {

enum class Family : uint8_t { v4, v6 };

constexpr std::string_view name_of(Family family) { return family == Family::v4 ? "IPv4" : "IPv6"; }

// An IP address of either family. IPv4 is held as ::ffff:a.b.c.d, so one table and one order serve
// both. The default value, ::, stands for "none".
class Address {
 public:
  constexpr Address() = default;
  constexpr explicit Address(Uint128 bits)
      : high_(static_cast<uint64_t>(bits >> 64)), low_(static_cast<uint64_t>(bits)) {}

  static constexpr Address v4(uint32_t number) { return Address(Uint128{v4_tag << 32 | number}); }
  static Address v6(const uint8_t* wire) {
    return Address(Uint128{load_be64(wire)} << 64 | load_be64(wire + 8));
  }
  static std::optional<Address> parse(std::string_view text);

  constexpr bool is_v4() const { return high_ == 0 && low_ >> 32 == v4_tag; }
  constexpr Family family() const { return is_v4() ? Family::v4 : Family::v6; }
  constexpr bool is_link_local() const { return high_ >> 54 == 0xfe80 >> 6; }  // fe80::/10
  constexpr Uint128 bits() const { return Uint128{high_} << 64 | low_; }
  constexpr uint64_t high() const { return high_; }
  constexpr uint64_t low() const { return low_; }
  constexpr uint32_t as_v4() const { return static_cast<uint32_t>(low_); }

  // All 16 bytes, in network order.
  void write_v6(uint8_t* wire) const {
    store_be64(wire, high_);
    store_be64(wire + 8, low_);
  }

  constexpr explicit operator bool() const { return (high_ | low_) != 0; }
  constexpr bool operator==(const Address& other) const {
    return ((high_ ^ other.high_) | (low_ ^ other.low_)) == 0;
  }
  constexpr std::strong_ordering operator<=>(const Address& other) const {
    return bits() <=> other.bits();
  }

 private:
  static constexpr uint64_t v4_tag = 0xffff;

  uint64_t high_ = 0;
  uint64_t low_ = 0;
};

// Both ends are included.
struct Range {
  Address first;
  Address last;

  // "10.0.0.100-10.0.0.199", a prefix, or one address.
  static std::optional<Range> parse(std::string_view text);
  static constexpr Range everything() { return {Address(), Address(~Uint128{0})}; }

  constexpr bool contains(Address address) const {
    return first.bits() <= address.bits() && address.bits() <= last.bits();
  }
  constexpr bool contains(Range other) const { return first <= other.first && other.last <= last; }
  constexpr bool overlaps(Range other) const { return first <= other.last && other.first <= last; }
  constexpr auto operator<=>(const Range&) const = default;
};

// An address and a length in its family's terms: a subnet, or an interface's 10.0.0.1/24.
struct Prefix {
  Address address;
  uint8_t length = 0;

  static std::optional<Prefix> parse(std::string_view text);

  constexpr unsigned host_bits() const { return (address.is_v4() ? 32U : 128U) - length; }
  constexpr Range range() const {
    const Uint128 host_mask = host_bits() == 128 ? ~Uint128{0} : (Uint128{1} << host_bits()) - 1;
    return {Address(address.bits() & ~host_mask), Address(address.bits() | host_mask)};
  }
  constexpr auto operator<=>(const Prefix&) const = default;
};

inline constexpr size_t max_address_text = 39;
// For those who may not allocate. Returns the end of the text.
char* write_text(char* at, Address address);

std::string to_string(Address address);
std::string to_string(Range range);
std::string to_string(Prefix prefix);

// An Ethernet address. All zeros stands for "none".
struct Mac {
  std::array<uint8_t, 6> octets{};

  static Mac from(const uint8_t* wire) { return load<Mac>(wire); }
  // With colons, dashes, dots or no separator, in either case.
  static std::optional<Mac> parse(std::string_view text);

  uint64_t bits() const {
    return load<uint32_t>(octets.data()) | uint64_t{load<uint16_t>(&octets[4])} << 32;
  }
  bool is_multicast() const { return (octets[0] & 1) != 0; }
  explicit operator bool() const { return bits() != 0; }
  bool operator==(const Mac& other) const { return bits() == other.bits(); }
};

inline constexpr Mac broadcast_mac{{0xff, 0xff, 0xff, 0xff, 0xff, 0xff}};

std::string to_string(Mac mac);

}  // namespace leasehold

#include "base/address.h"

#include <arpa/inet.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "base/text.h"

namespace leasehold {
namespace {

char* write_dotted(char* at, uint32_t number) {
  for (const int shift : {24, 16, 8, 0}) {
    at = std::to_chars(at, at + 3, number >> shift & 0xff).ptr;
    if (shift != 0) *at++ = '.';
  }
  return at;
}

// RFC 5952 §4.2: "::" stands for the first of the longest runs of two or more zero groups.
char* write_groups(char* at, Address address) {
  const auto group = [&](int i) { return static_cast<uint16_t>(address.bits() >> (112 - 16 * i)); };
  int gap = -1;
  int gap_size = 1;
  for (int i = 0, run = 0; i < 8; ++i) {
    run = group(i) == 0 ? run + 1 : 0;
    if (run > gap_size) gap = i + 1 - (gap_size = run);
  }
  for (int i = 0; i < 8; ++i) {
    if (i == gap) {
      at = std::copy_n("::", i == 0 ? 2 : 1, at);
      i += gap_size - 1;
      if (gap == 0 && gap_size == 6) return write_dotted(at, address.as_v4());  // §5
      continue;
    }
    at = std::to_chars(at, at + 4, group(i), 16).ptr;
    if (i != 7) *at++ = ':';
  }
  return at;
}

}  // namespace

std::optional<Address> Address::parse(std::string_view text) {
  const std::string terminated(trimmed(text));
  if (terminated.find('\0') != std::string::npos) return std::nullopt;
  std::array<uint8_t, 16> wire{};
  if (inet_pton(AF_INET, terminated.c_str(), wire.data()) == 1) return v4(load_be32(wire.data()));
  if (inet_pton(AF_INET6, terminated.c_str(), wire.data()) == 1) return v6(wire.data());
  return std::nullopt;
}

std::optional<Prefix> Prefix::parse(std::string_view text) {
  const size_t slash = text.find('/');
  if (slash == std::string_view::npos) return std::nullopt;
  const auto address = Address::parse(text.substr(0, slash));
  const std::string_view digits = trimmed(text.substr(slash + 1));
  const char* end = digits.data() + digits.size();
  uint8_t length = 0;
  const auto [stop, error] = std::from_chars(digits.data(), end, length);
  if (!address || error != std::errc() || stop != end) return std::nullopt;
  if (length > (address->is_v4() ? 32 : 128)) return std::nullopt;
  return Prefix{*address, length};
}

std::optional<Range> Range::parse(std::string_view text) {
  if (const auto prefix = Prefix::parse(text)) return prefix->range();
  const size_t dash = text.find('-');
  const auto first = Address::parse(text.substr(0, dash));
  const auto last = dash == std::string_view::npos ? first : Address::parse(text.substr(dash + 1));
  if (!first || !last || first->family() != last->family() || *last < *first) return std::nullopt;
  return Range{*first, *last};
}

// As inet_ntop() has it, which is several times as slow.
char* write_text(char* at, Address address) {
  return address.is_v4() ? write_dotted(at, address.as_v4()) : write_groups(at, address);
}

std::string to_string(Address address) {
  std::array<char, max_address_text> text{};
  return {text.data(), write_text(text.data(), address)};
}

std::string to_string(Range range) { return to_string(range.first) + '-' + to_string(range.last); }

std::string to_string(Prefix prefix) {
  return to_string(prefix.address) + '/' + std::to_string(prefix.length);
}

std::optional<Mac> Mac::parse(std::string_view text) {
  const auto bytes = parse_hex(text);
  if (!bytes || bytes->size() != sizeof(Mac)) return std::nullopt;
  return from(bytes->data());
}

std::string to_string(Mac mac) { return to_hex(mac.octets); }

}  // namespace leasehold

#include "lease-db/address.h"

#include <arpa/inet.h>

#include <array>
#include <charconv>

namespace leasehold {
namespace {

std::string_view trimmed(std::string_view text) {
  const size_t first = text.find_first_not_of(" \t");
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(" \t") - first + 1);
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

std::string to_string(Address address) {
  std::array<uint8_t, 16> wire{};
  address.write_v6(wire.data());
  std::array<char, INET6_ADDRSTRLEN> text{};
  return address.is_v4() ? inet_ntop(AF_INET, &wire[12], text.data(), text.size())
                         : inet_ntop(AF_INET6, wire.data(), text.data(), text.size());
}

std::string to_string(Range range) { return to_string(range.first) + '-' + to_string(range.last); }

std::string to_string(Prefix prefix) {
  return to_string(prefix.address) + '/' + std::to_string(prefix.length);
}

}  // namespace leasehold

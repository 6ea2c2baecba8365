#include "control/formats/lease_reading.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <chrono>

#include "base/text.h"

namespace leasehold::formats {

LeaseReading::LeaseReading(const LeaseFile& file, LeaseFileContents& findings)
    : TextCursor(without_byte_order_mark(file.text)), file_(file), findings_(findings) {}

std::optional<std::string_view> LeaseReading::take_line() {
  for (;;) {
    take(rest().find_first_not_of(" \t\r\n"));
    if (rest().empty()) return std::nullopt;
    begin_record();
    const std::string_view text = take(rest().find('\n'));
    if (!text.starts_with('#')) return text.substr(0, text.find_last_not_of(" \r") + 1);
  }
}

void LeaseReading::add(const LeaseRecord& record) {
  if (record.identifier.size() > max_attribute_size) {
    throw Malformed(fmt::format("the client's identifier is over {} bytes; remove the record",
                                max_attribute_size));
  }
  recognise();
  findings_.records.add(record);
  if (file_.progress) file_.progress(file_.text.size() - rest().size());
}

// RFC 8415 §11.1.
void LeaseReading::set_server_duid(Buffer duid) {
  if (duid.size() < 3 || duid.size() > 130)
    reject_field("the server's DUID", to_hex(duid), "3 to 130 bytes");
  recognise();
  findings_.server_duid = std::move(duid);
}

void reject_field(std::string_view what, std::string_view text, std::string_view form) {
  throw Malformed(fmt::format("{} {} is not valid; it must be {}", what, in_quotes(text), form));
}

uint64_t number_field(std::string_view what, std::string_view text, uint64_t most) {
  const auto number = parse_decimal<uint64_t>(text);
  if (!number || *number > most) reject_field(what, text, fmt::format("a number up to {}", most));
  return *number;
}

Buffer hex_field(std::string_view what, std::string_view text) {
  if (text.empty()) return {};
  auto bytes = parse_hex(text);
  if (!bytes) reject_field(what, text, "bytes in hex, such as 01:52:54");
  return std::move(*bytes);
}

Buffer ethernet_field(std::string_view text) {
  const auto mac = Mac::parse(text);
  if (!mac) reject_field("the MAC", text, "six bytes, such as 52:54:00:13:2c:8d");
  return {mac->octets.begin(), mac->octets.end()};
}

Address address_field(std::string_view text) {
  const auto address = Address::parse(text);
  if (!address || !*address || *address == Address::v4(0))
    reject_field("the address", text, "like 10.0.0.100 or fd00::100");
  return *address;
}

void set_leased(LeaseRecord& record, std::string_view text) {
  const size_t slash = text.find('/');
  record.address = address_field(text.substr(0, slash));
  if (slash != std::string_view::npos)
    set_prefix_length(record, number_field("the prefix length", text.substr(slash + 1), 128));
}

void set_prefix_length(LeaseRecord& record, uint64_t length) {
  const Prefix prefix{record.address, static_cast<uint8_t>(length)};
  if (record.address.is_v4() || length == 0 || prefix.range().first != record.address)
    reject_field("the prefix", to_string(prefix), "IPv6, with no bit set beyond its length");
  record.prefix_length = prefix.length;
}

void set_hardware(LeaseRecord& record, Buffer hardware) {
  if (hardware.size() == sizeof(Mac)) {
    record.mac = Mac::from(hardware.data());
  } else if (record.identifier.empty() && record.address.is_v4()) {
    record.identifier = std::move(hardware);
  }
}

Seconds clamped_time(uint64_t unix_time) {
  return static_cast<Seconds>(std::min<uint64_t>(unix_time, infinite));
}

std::optional<Seconds> parse_utc(std::string_view text, std::string_view separators) {
  constexpr std::array<uint64_t, 6> most{9999, 12, 31, 23, 59, 60};
  const std::vector<std::string_view> words = split(text, separators);
  if (words.size() != most.size()) return std::nullopt;
  std::array<unsigned, most.size()> parts{};
  for (size_t i = 0; i < parts.size(); ++i) {
    const auto number = parse_decimal<uint64_t>(words[i]);
    if (!number || *number > most[i]) return std::nullopt;
    parts[i] = static_cast<unsigned>(*number);
  }
  const auto [year, month, day, hour, minute, second] = parts;
  const auto date =
      std::chrono::year(static_cast<int>(year)) / std::chrono::month(month) / std::chrono::day(day);
  if (year < 1970 || !date.ok()) return std::nullopt;
  const auto days = static_cast<uint64_t>(std::chrono::sys_days(date).time_since_epoch().count());
  return clamped_time(((days * 24 + hour) * 60 + minute) * 60 + second);
}

}  // namespace leasehold::formats

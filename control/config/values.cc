#include "control/config/values.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "base/text.h"
#include "control/config/diagnostics.h"
#include "control/config/size_limits.h"

namespace leasehold::config {
namespace {

struct Unit {
  std::string_view spellings;
  uint64_t factor;
};

constexpr Unit time_units[] = {{"s sec second seconds", 1},
                               {"m min minute minutes", 60},
                               {"h hour hours", 3600},
                               {"d day days", 24 * 3600},
                               {"w week weeks", 7 * 24 * 3600}};

constexpr Unit size_units[] = {{"b", 1},
                               {"k kb kib", 1 << 10},
                               {"m mb mib", 1 << 20},
                               {"g gb gib", 1 << 30},
                               {"t tb tib", uint64_t{1} << 40}};

std::optional<uint64_t> factor_of(std::string_view name, std::span<const Unit> units) {
  for (const Unit& unit : units) {
    if (std::ranges::count(split(unit.spellings, " "), name) > 0) return unit.factor;
  }
  return std::nullopt;
}

// Removes and returns the run of characters that `text` starts with, and the spaces after it.
std::string_view take(std::string_view& text, std::string_view characters) {
  const std::string_view run = text.substr(0, text.find_first_not_of(characters));
  text.remove_prefix(std::min(text.find_first_not_of(' ', run.size()), text.size()));
  return run;
}

// A bare number, or the sum of terms such as "1h30m". Zero for anything else.
Uint128 parse_quantity(std::string_view text, std::span<const Unit> units) {
  if (const auto bare = parse_decimal<int64_t>(text)) return std::max<int64_t>(*bare, 0);
  Uint128 sum = 0;
  for (take(text, " "); !text.empty() && sum <= UINT64_MAX;) {
    const auto count = parse_decimal<int64_t>(take(text, "0123456789"));
    const auto factor = factor_of(take(text, "abcdefghijklmnopqrstuvwxyz"), units);
    if (!count || !factor) return 0;
    sum += Uint128{*factor} * static_cast<uint64_t>(*count);
  }
  return sum;
}

}  // namespace

void reject(const Node& node, const std::string& problem, const std::string& remedy) {
  std::string value = node.kind == Node::Kind::text ? in_quotes(node.text) : node.text;
  if (node.is_list()) value = node.children.empty() ? "an empty list" : "a list";
  if (node.is_table()) value = "a table";
  const std::string key = to_printable(bytes_of(node.key));
  throw ConfigError(node.line, fmt::format("{}: {} {}", key, value, problem), remedy);
}

void check_new_item(const Node& node, bool is_repeated, Uint128 new_size) {
  if (is_repeated) reject(node, "is listed twice", "remove one");
  if (new_size > limits::items_of_a_host)
    reject(node, "is one too many",
           "give a host at most " + std::to_string(limits::items_of_a_host));
}

std::span<const Node> items_of(const Node& node) {
  return node.is_list() ? std::span(node.children) : std::span(&node, 1);
}

std::string as_text(const Node& node) {
  if (node.kind != Node::Kind::text) reject(node, "is not text", "write one value in quotes");
  if (node.text.empty()) reject(node, "is empty", "give a value or leave the key out");
  return node.text;
}

std::string as_line(const Node& node) {
  if (std::ranges::any_of(node.text, [](uint8_t byte) { return byte < ' ' || byte == 0x7f; })) {
    reject(node, "holds a control character", "remove it");
  }
  return as_text(node);
}

bool as_bool(const Node& node) { return as_choice<bool>(node, {{"true", true}, {"false", false}}); }

int64_t as_integer(const Node& node, int64_t least, int64_t most) {
  const auto number = parse_decimal<int64_t>(node.text);
  if (number && *number >= least && *number <= most) return *number;
  reject(node, number ? "is out of range" : "is not a whole number",
         fmt::format("give a number from {} to {}", least, most));
}

Seconds as_duration(const Node& node) {
  const std::string text = normalized(node.text);
  if (text == "infinite") return infinite;
  const Uint128 seconds = parse_quantity(text, time_units);
  if (seconds == 0) {
    reject(node, "is not a duration of a second or more",
           R"(write it like "90s", "10m", "1h30m", "2d" or "infinite")");
  }
  if (seconds > infinite) reject(node, "is longer than 136 years", R"(write "infinite")");
  return static_cast<Seconds>(seconds);
}

uint64_t as_size(const Node& node) {
  const Uint128 bytes = parse_quantity(normalized(node.text), size_units);
  if (bytes == 0 || bytes > INT64_MAX) {
    reject(node, "is not a size", R"(write it like "512MiB" or "2GiB")");
  }
  return static_cast<uint64_t>(bytes);
}

Buffer as_hex(const Node& node) {
  const std::string text = normalized(as_text(node));
  auto bytes = parse_hex(std::string_view(text).substr(text.starts_with("0x") ? 2 : 0));
  if (!bytes) reject(node, "is not hexadecimal bytes", R"(write it like "01:0a:ff")");
  return std::move(*bytes);
}

Buffer as_text_or_hex(const Node& node) {
  if (node.is_table()) {
    if (node.children.size() != 1 || node.children.front().key != "hex") {
      reject(node, "is neither text nor bytes",
             R"(write it like "Ethernet1/7" or { hex = "00:04:01:07" })");
    }
    return as_hex(node.children.front());
  }
  const std::string text = as_text(node);
  return {text.begin(), text.end()};
}

uint16_t as_number_key(const Node& node, uint16_t most) {
  const std::optional<int64_t> number = parse_decimal<int64_t>(node.key);
  if (number && *number >= 0 && *number <= most) return static_cast<uint16_t>(*number);
  throw ConfigError(node.line, "the key " + in_quotes(node.key) + " is not a valid number",
                    "give one up to " + std::to_string(most));
}

Address as_address(const Node& node) {
  const auto address = Address::parse(node.text);
  if (!address) reject(node, "is not an IP address", R"(write it like "10.0.0.1" or "fd00::1")");
  return *address;
}

Address as_address_of(Family family, const Node& node) {
  const Address address = as_address(node);
  if (address.family() != family) {
    reject(node, fmt::format("is not an {} address", name_of(family)),
           fmt::format("give one, or move the setting to an {} subnet", name_of(address.family())));
  }
  return address;
}

Prefix as_interface_address(const Node& node) {
  const auto prefix = Prefix::parse(node.text);
  if (!prefix) {
    reject(node, "is not an address with a prefix length", "end it with one such as /24 or /64");
  }
  return *prefix;
}

Prefix as_network(const Node& node) {
  const auto prefix = Prefix::parse(node.text);
  if (!prefix) reject(node, "is not a prefix", R"(write it like "10.0.0.0/24" or "fd00::/64")");
  const Prefix network{prefix->range().first, prefix->length};
  if (network != *prefix)
    reject(node, "has host bits set", "write " + in_quotes(to_string(network)));
  return network;
}

Range as_range(const Node& node) {
  if (Prefix::parse(node.text)) return as_network(node).range();
  const auto range = Range::parse(node.text);
  if (!range) {
    reject(node, "is not a range",
           R"(write it like "10.0.0.100-10.0.0.199", lowest address first, or as a prefix)");
  }
  return *range;
}

size_t as_index(const Node& node, std::span<const std::string_view> choices) {
  const auto found = std::ranges::find(choices, normalized(node.text));
  if (found == choices.end()) reject(node, "is not a valid choice", "use " + alternatives(choices));
  return found - choices.begin();
}

}  // namespace leasehold::config

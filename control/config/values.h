#pragma once

#include <initializer_list>
#include <utility>

#include "base/address.h"
#include "base/seconds.h"
#include "control/config/node.h"

// Each function reads a node as one kind of value, or throws a ConfigError.

namespace leasehold::config {

// Throws `key: "value" problem; remedy`.
[[noreturn]] void reject(const Node& node, const std::string& problem, const std::string& remedy);

// For a list of a host's that is to grow to `new_size`. Throws a ConfigError.
void check_new_item(const Node& node, bool is_repeated, Uint128 new_size);

// A list's items. Any other value counts as a list of one.
std::span<const Node> items_of(const Node& node);

std::string as_text(const Node& node);  // not empty
std::string as_line(const Node& node);  // not empty, and free of control characters
bool as_bool(const Node& node);
int64_t as_integer(const Node& node, int64_t least, int64_t most);
Seconds as_duration(const Node& node);  // at least a second
uint64_t as_size(const Node& node);     // in bytes
Buffer as_hex(const Node& node);
Buffer as_text_or_hex(const Node& node);  // "Ethernet1/7" or { hex = "00:04:01:07" }
uint16_t as_number_key(const Node& node, uint16_t most);  // the key of a member such as 60 = "x"
Address as_address(const Node& node);
Address as_address_of(Family family, const Node& node);
Prefix as_interface_address(const Node& node);  // 10.0.0.1/24
Prefix as_network(const Node& node);            // 10.0.0.0/24
Range as_range(const Node& node);               // 10.0.0.100-10.0.0.199, a prefix, or one address
size_t as_index(const Node& node, std::span<const std::string_view> choices);

template <int64_t least, int64_t most>
int64_t as_integer_in(const Node& node) {
  return as_integer(node, least, most);
}

template <class T>
T as_choice(const Node& node, std::initializer_list<std::pair<std::string_view, T>> choices) {
  std::vector<std::string_view> names;
  for (const auto& choice : choices) names.push_back(choice.first);
  return choices.begin()[as_index(node, names)].second;
}

}  // namespace leasehold::config

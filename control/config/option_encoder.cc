#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <map>

#include "base/text.h"
#include "control/config/options.h"

namespace leasehold::config {
namespace {

// RFC 1035 §2.3.4. The labels point into the node.
std::vector<std::string_view> as_labels(const Node& node) {
  const std::string name = as_line(node);
  const auto labels = split(node.text, ".");
  const auto is_too_long = [](std::string_view label) { return label.size() > 63; };
  if (name.starts_with('.') || name.find("..") != std::string::npos ||
      name.find_first_of(" ,;") != std::string::npos ||
      name.size() > (name.ends_with('.') ? 254U : 253U) ||
      std::ranges::any_of(labels, is_too_long)) {
    reject(node, "is not a domain name",
           R"(write names like ["lab.example", "example"], each label of 1 to 63 bytes)");
  }
  return labels;
}

class Encoder {
 public:
  Encoder(Family family, Diagnostics& diagnostics) : family_(family), diagnostics_(diagnostics) {}

  Buffer encode(OptionType type, const Node& value) && {
    add(type, value);
    return std::move(bytes_);
  }

 private:
  void add(OptionType type, const Node& value) {
    using enum OptionType;
    switch (type) {
      case ip: return add_address(value);
      case ips: return add_each(value, &Encoder::add_address);
      case u8: return add_integer<uint8_t>(value);
      case u8s: return add_each(value, &Encoder::add_integer<uint8_t>);
      case u16: return add_integer<uint16_t>(value);
      case u16s: return add_each(value, &Encoder::add_integer<uint16_t>);
      case u32: return add_u32(value);
      case u32s: return add_each(value, &Encoder::add_u32);
      case i32: return add_integer<int32_t>(value);
      case i32s: return add_each(value, &Encoder::add_integer<int32_t>);
      case boolean: return put(as_bool(value) ? 1 : 0, 1);
      case text: return put(bytes_of(as_text(value)));
      case texts: return add_each(value, &Encoder::add_counted_text);
      case hex: return add_hex(value);
      case domain: return add_domain(value);
      case domains: return add_each(value, &Encoder::add_domain);
      case compressed_domains: return add_each(value, &Encoder::add_compressed_domain);
      case routes: return add_each(value, &Encoder::add_route);
      case ntp_servers: return add_each(value, &Encoder::add_ntp_server);
      case suboptions: return value.is_table() ? add_suboptions(value, nullptr) : add_hex(value);
      case vendor: return is_v4() ? add_each(value, &Encoder::add_vendor) : add_vendor(value);
    }
  }

  void add_each(const Node& list, void (Encoder::*add_item)(const Node&)) {
    if (items_of(list).empty()) reject(list, "has nothing to send", "leave the option out");
    for (const Node& item : items_of(list)) (this->*add_item)(item);
  }

  void add_address(const Node& node) {
    const Address address = as_address_of(family_, node);
    if (is_v4()) return put(address.as_v4(), 4);
    put(address.high(), 8);
    put(address.low(), 8);
  }

  template <class T>
  void add_integer(const Node& node) {
    put(as_integer(node, std::numeric_limits<T>::min(), std::numeric_limits<T>::max()), sizeof(T));
  }

  // Most options of this type are times.
  void add_u32(const Node& node) {
    if (node.kind != Node::Kind::text || parse_decimal<int64_t>(node.text))
      return add_integer<uint32_t>(node);
    put(as_duration(node), 4);
  }

  void add_hex(const Node& node) {
    if (node.kind != Node::Kind::text || !node.text.empty()) put(as_hex(node));
  }

  void add_counted_text(const Node& node) { put_counted(bytes_of(as_text(node)), node); }

  void add_domain(const Node& node) {
    for (const std::string_view label : as_labels(node)) put_label(label);
    put(0, 1);
  }

  // RFC 3397 §2: a name may end with a pointer, counted from the start of the option's value.
  void add_compressed_domain(const Node& node) {
    constexpr size_t pointer_tag = 0xc000;
    const auto labels = as_labels(node);
    for (const std::string_view label : labels) {
      const std::string_view suffix(label.begin(), labels.back().end());
      const auto [earlier, is_new] = suffix_offsets_.emplace(suffix, bytes_.size());
      if (!is_new) return put(pointer_tag | earlier->second, 2);
      put_label(label);
    }
    put(0, 1);
  }

  // RFC 3442: the prefix length, the significant bytes of the destination, the router.
  void add_route(const Node& node) {
    auto words = split(node.text, " ,");
    std::erase(words, "via");
    if (words.size() == 2 && words[0] == "default") words[0] = "0.0.0.0/0";
    const auto router = words.size() == 2 ? Address::parse(words[1]) : std::nullopt;
    const auto prefix = router ? Prefix::parse(words[0]) : std::nullopt;
    if (!prefix || !prefix->address.is_v4() || !router->is_v4()) {
      reject(node, "is not an IPv4 route", R"(write it like "10.1.0.0/16 via 10.0.0.1")");
    }
    const Prefix to = as_network({Node::Kind::text, node.line, node.key, std::string(words[0])});
    const size_t significant = (to.length + 7) / 8;
    put(to.length, 1);
    put(uint64_t{to.address.as_v4()} >> (32 - 8 * significant), significant);
    put(router->as_v4(), 4);
  }

  // RFC 5908 §4.1, §4.2.
  void add_ntp_server(const Node& node) {
    const bool is_multicast = as_address_of(Family::v6, node).high() >> 56 == 0xff;
    put(is_multicast ? 2 : 1, 2);
    put(16, 2);
    add_address(node);
  }

  void add_suboptions(const Node& table, const Node* except) {
    std::map<int64_t, const Node*> by_code;
    const int64_t most = is_v4() ? 254 : UINT16_MAX;
    for (const Node& entry : table.children) {
      if (&entry == except) continue;
      const int64_t code = parse_decimal<int64_t>(entry.key).value_or(-1);
      if (code < 0 || code > most || !by_code.emplace(code, &entry).second) {
        throw ConfigError(entry.line, in_quotes(entry.key) + " is not a new sub-option code",
                          fmt::format("give each sub-option its own number from 0 to {}", most));
      }
    }
    for (const auto& [code, entry] : by_code) {
      put(code, field_size());
      const auto option =
          read_option(family_, static_cast<uint16_t>(code), {}, *entry, diagnostics_);
      if (option.has_placeholders) {
        diagnostics_.warning(
            entry->line,
            fmt::format("sub-option {} has a placeholder, which is sent as it is", code),
            "write the value out, in each host's own options");
      }
      put_counted(option.value, *entry);
    }
  }

  void add_vendor(const Node& node) {
    if (node.kind == Node::Kind::text) return add_hex(node);
    const Node* enterprise = node.is_table() ? node.find("enterprise") : nullptr;
    if (enterprise == nullptr) {
      reject(node, "does not name one enterprise",
             R"(write it like { enterprise = 32473, 1 = { type = "text", value = "x" } })");
    }
    add_integer<uint32_t>(*enterprise);
    Encoder inner(family_, diagnostics_);
    inner.add_suboptions(node, enterprise);
    return is_v4() ? put_counted(inner.bytes_, node) : put(inner.bytes_);
  }

  void put(uint64_t number, size_t size) {
    while (size-- > 0) bytes_.push_back(static_cast<uint8_t>(number >> 8 * size));
  }

  void put(Bytes bytes) { std::ranges::copy(bytes, std::back_inserter(bytes_)); }

  void put_label(std::string_view label) {
    put(label.size(), 1);
    put(bytes_of(label));
  }

  void put_counted(Bytes bytes, const Node& origin) {
    const size_t most = is_v4() ? UINT8_MAX : UINT16_MAX;
    if (bytes.size() > most)
      reject(origin, "is too long", fmt::format("keep it to {} bytes", most));
    put(bytes.size(), field_size());
    put(bytes);
  }

  bool is_v4() const { return family_ == Family::v4; }
  size_t field_size() const { return is_v4() ? 1 : 2; }  // of a code or a length

  Family family_;
  Diagnostics& diagnostics_;
  Buffer bytes_;
  std::map<std::string_view, size_t> suffix_offsets_;
};

}  // namespace

Buffer encode_option(Family family, OptionType type, const Node& value, Diagnostics& diagnostics) {
  return Encoder(family, diagnostics).encode(type, value);
}

}  // namespace leasehold::config

#include "control/formats/dnsmasq/host_line.h"

#include <algorithm>

#include "base/text.h"
#include "control/config/diagnostics.h"
#include "control/formats/dnsmasq/fields.h"

namespace leasehold::formats::dnsmasq {
namespace {

constexpr size_t max_addresses = 256;

bool has_only(std::string_view text, std::string_view letters) {
  return text.find_first_not_of(letters) == std::string_view::npos;
}

bool is_name(std::string_view text) {
  return text.size() <= 253 && std::isalnum(uint8_t(text.front())) != 0 &&
         has_only(normalized(text), "abcdefghijklmnopqrstuvwxyz0123456789-.");
}

// Six groups, of which some may be a star.
std::optional<MacPattern> parse_pattern(std::string_view text) {
  if (const auto mac = Mac::parse(text); mac && text.size() > 2 * sizeof(Mac))
    return MacPattern{mac->bits(), broadcast_mac.bits()};
  std::string digits;
  std::string mask;
  for (const std::string_view group : split(text, ":-")) {
    digits += (group == "*" ? std::string("0") : std::string(group)) + ":";
    mask += group == "*" ? "0:" : "ff:";
  }
  const auto bits_of = [](std::string_view groups) -> std::optional<uint64_t> {
    const auto bytes = parse_colon_hex(groups.substr(0, groups.size() - 1));
    if (!bytes || bytes->size() != sizeof(Mac)) return std::nullopt;
    return Mac::from(bytes->data()).bits();
  };
  const auto bits = bits_of(digits);
  return bits ? std::optional(MacPattern{*bits, bits_of(mask).value_or(0)}) : std::nullopt;
}

// An Ethernet address may follow its hardware type: 01-52:54:00:13:2c:8d.
std::optional<MacPattern> parse_hardware_address(std::string_view text) {
  if (const auto pattern = parse_pattern(text)) return pattern;
  const auto untyped = text.starts_with("1-") ? text.substr(2) : after_prefix(text, "01-");
  return untyped && untyped->find(':') != text.npos ? parse_pattern(*untyped) : std::nullopt;
}

class HostLineParser {
 public:
  explicit HostLineParser(unsigned number) : number_(number) {}

  void take(std::string_view field) {
    if (field.empty()) return;
    if (const auto id = after_prefix(field, "id:")) return take_client_id(*id);
    if (const auto tag = after_prefix(field, "set:")) return take_tag(*tag);
    if (const auto tag = after_prefix(field, "net:")) return take_tag(*tag);
    if (const auto tag = after_prefix(field, "tag:")) return take_condition(*tag);
    if (field.starts_with('[')) return take_v6(field);
    if (const auto pattern = parse_hardware_address(field)) return take_mac(field, *pattern);
    if (const auto time = parse_lease_time(field)) return take_time(field, *time);
    if (has_only(field, "0123456789.")) return take_v4(field);
    if (normalized(field) != "ignore") return take_name(field);
    host_.ignored = true;
  }

  HostLine finish() && {
    const bool names_machine = !host_.macs.empty() || !host_.client_ids.empty();
    if (!names_machine && !host_.pattern)
      fail("the line has no MAC and no id:", "give one: a name that a client claims finds no host");
    if (host_.pattern && (names_machine || !host_.addresses.empty()))
      fail("a wildcard MAC cannot be used together with a MAC, an id: or an address",
           "give it a line of its own");
    if (is_v6_only_ && host_.ignored)
      fail("a host cannot be ignored for DHCPv6 alone", "remove tag:dhcpv6");
    return std::move(host_);
  }

 private:
  [[noreturn]] void fail(const std::string& cause, const std::string& remedy) const {
    throw config::ConfigError(number_, cause, remedy);
  }

  template <class T>
  static void add_once(std::vector<T>& list, T value) {
    if (std::ranges::count(list, value) == 0) list.push_back(std::move(value));
  }

  // "id:*" asks to go by the MAC alone, as Leasehold does anyway.
  void take_client_id(std::string_view id) {
    if (id == "*") return;
    const Bytes text = bytes_of(id);
    const std::optional<Buffer> bytes =
        id.find(':') != id.npos ? parse_colon_hex(id) : Buffer(text.begin(), text.end());
    if (!bytes || bytes->size() < 2 || bytes->size() > 255)
      fail(in_quotes(id) + " is not a client-id", "give 2 to 255 bytes, as text or like 01:52:54");
    add_once(host_.client_ids, *bytes);
  }

  void take_tag(std::string_view tag) {
    if (tag.empty() || tag.find_first_of(" \t") != tag.npos)
      fail(in_quotes(tag) + " is not a tag", "give one word, and a comma before the next field");
    add_once(host_.tags, std::string(tag));
  }

  // Neutron marks its IPv6 lines so. Each address applies in its own family anyway.
  void take_condition(std::string_view tag) {
    if (tag != "dhcpv6")
      fail("a host cannot depend on the tag " + in_quotes(tag), "remove it, or use a [[class]]");
    is_v6_only_ = true;
  }

  void take_mac(std::string_view field, MacPattern pattern) {
    const Mac mac = Mac::from(reinterpret_cast<const uint8_t*>(&pattern.bits));
    if (pattern.mask != broadcast_mac.bits()) {
      if (host_.pattern) fail("the line has two wildcards", "give each a line of its own");
      host_.pattern = pattern;
    } else if (!mac || mac == broadcast_mac) {
      fail(in_quotes(field) + " names no machine", "give the NIC's address");
    } else {
      add_once(host_.macs, mac);
    }
  }

  void take_time(std::string_view field, Seconds time) {
    if (time == 0 || host_.lease_time != 0)
      fail(in_quotes(field) + " cannot be the lease time", "give one time of a second or more");
    host_.lease_time = time;
  }

  void take_v4(std::string_view field) {
    const auto address = Address::parse(field);
    if (!address || address->as_v4() >> 24 == 0 || address->as_v4() >> 28 >= 0xe)
      fail(in_quotes(field) + " is not a machine's address", "write it like 10.0.0.10");
    add_once(host_.addresses, *address);
  }

  // A short prefix stands for each of its addresses. dnsmasq completes [::10] from the interface.
  void take_v6(std::string_view field) {
    const auto range =
        field.ends_with(']') ? Range::parse(field.substr(1, field.size() - 2)) : std::nullopt;
    if (!range || range->first.high() == 0 || range->first.high() >> 56 == 0xff)
      fail(in_quotes(field) + " is not a whole IPv6 address",
           "write it like [fd00::10] or [fd00::10/126]");
    if (range->last.bits() - range->first.bits() >= max_addresses ||
        host_.addresses.size() >= max_addresses)
      fail(in_quotes(field) + " is too many addresses",
           "give a host at most " + std::to_string(max_addresses));
    for (Uint128 bits = range->first.bits(); bits <= range->last.bits(); ++bits)
      add_once(host_.addresses, Address(bits));
  }

  void take_name(std::string_view field) {
    if (!is_name(field)) {
      fail(in_quotes(field) + " is no MAC, address, name or time",
           "write a MAC like 52:54:00:13:2c:8d, an IPv6 address in brackets, and commas between "
           "fields");
    }
    if (!host_.name.empty())
      fail(in_quotes(host_.name) + " and " + in_quotes(field) + " both read as the host's name",
           "correct one");
    host_.name = field;
  }

  unsigned number_;
  HostLine host_;
  bool is_v6_only_ = false;
};

}  // namespace

HostLine parse_host_line(std::string_view line, unsigned number) {
  HostLineParser reader(number);
  for (const LineField& field : fields_of(line, number)) reader.take(field.text);
  return std::move(reader).finish();
}

std::string to_string(MacPattern pattern) {
  std::string text;
  for (unsigned shift = 0; shift < 8 * sizeof(Mac); shift += 8) {
    const auto byte = static_cast<uint8_t>(pattern.bits >> shift);
    text += shift == 0 ? "" : ":";
    text += (pattern.mask >> shift & 0xff) == 0 ? "*" : to_hex({&byte, 1});
  }
  return text;
}

}  // namespace leasehold::formats::dnsmasq

#include <algorithm>

#include "base/text.h"
#include "control/config/label_selector.h"
#include "control/config/readers.h"
#include "control/config/schema.h"
#include "control/config/size_limits.h"

namespace leasehold::config {

namespace {

constexpr size_t max_labels = 64;
constexpr size_t max_label_value_size = 253;

bool is_unicast(Address address) {
  if (!address.is_v4()) return address && address.high() >> 56 != 0xff;
  return address.as_v4() != 0 && address.as_v4() >> 28 != 0xe && address.as_v4() != UINT32_MAX;
}

Range as_reserved_range(const Node& node) {
  const bool is_prefix =
      node.text.find('/') != std::string::npos && node.text.find(':') != std::string::npos;
  const Range range =
      is_prefix ? as_network(node).range() : Range{as_address(node), as_address(node)};
  if (!is_unicast(range.first))
    reject(node, "is not a unicast address", "give an address of a subnet");
  return range;
}

// If a key that names a machine is wrong, that error says it all.
void require_identity(const ConfigTable& table, const Host& host) {
  constexpr std::string_view others[] = {"name",   "addresses", "address",    "prefixes", "prefix",
                                         "ignore", "boot",      "lease-time", "options",  "labels"};
  const auto is_other = [&](std::string_view key) { return std::ranges::count(others, key) != 0; };
  if (!host.macs.empty() || host.has_other_selectors() ||
      !std::ranges::all_of(table.bad_keys(), is_other))
    return;
  table.diagnostics().error(table.line(), "host " + in_quotes(host.name) + " matches no machine",
                            "give it macs or client-ids, a uuid, or a circuit-id");
}

}  // namespace

std::string as_host_name(const Node& node) {
  if (node.text.size() > 253) reject(node, "is too long", "use at most 253 bytes");
  return as_line(node);
}

Mac as_mac(const Node& node) {
  const auto mac = Mac::parse(as_text(node));
  if (!mac) {
    reject(node, "is not a MAC address",
           R"(write six bytes like "52:54:00:13:2c:8d"; an InfiniBand GUID goes in client-ids)");
  }
  if (!*mac || *mac == broadcast_mac) reject(node, "names no machine", "give the NIC's address");
  return *mac;
}

// RFC 2132 §9.14.
Buffer as_client_id(const Node& node) {
  Buffer id = as_hex(node);
  if (id.size() < 2 || id.size() > 255) reject(node, "is not a client-id", "give 2 to 255 bytes");
  return id;
}

// As dmidecode prints it. Firmware that has none sends all zeros or all ones.
Uuid as_uuid(const Node& node) {
  const std::optional<Buffer> bytes = parse_hex(as_text(node));
  if (!bytes || bytes->size() != sizeof(Uuid))
    reject(node, "is not a UUID", R"(write it like "00112233-4455-6677-8899-aabbccddeeff")");
  if (std::ranges::count(*bytes, bytes->front()) == std::ssize(*bytes))
    reject(node, "is a placeholder that many machines send", "use its MAC or switch port");
  return load<Uuid>(bytes->data());
}

Prefix as_reserved_prefix(const Node& node) {
  const Prefix prefix = as_network(node);
  if (prefix.address.is_v4() || prefix.length == 0)
    reject(node, "cannot be delegated", R"(give an IPv6 prefix like "fd77:0:0:100::/56")");
  return prefix;
}

void read_circuit_ids(ConfigTable& table, std::string_view key, Host& host) {
  table.read_list(key, host.ports, [&](const Node& node) {
    SwitchPort port{as_text_or_hex(node)};
    check_new_item(node,
                   std::ranges::count(host.ports, port.circuit_id, &SwitchPort::circuit_id) != 0,
                   host.ports.size() + 1);
    return port;
  });
}

// It names the switch of each circuit-id, or stands alone.
void read_remote_id(ConfigTable& table, std::string_view key, Host& host) {
  Buffer remote_id;
  if (!table.read(key, remote_id, as_text_or_hex)) return;
  if (host.ports.empty()) host.ports.emplace_back();
  for (SwitchPort& port : host.ports) port.remote_id = remote_id;
}

bool has_switch_port(const ConfigTable& /*table*/, const Host& host) { return !host.ports.empty(); }

// A short IPv6 prefix stands for each of its addresses: one for each boot stage.
void read_reserved_addresses(ConfigTable& table, std::string_view key, Host& host) {
  table.for_each_item(key, [&](const Node& node) {
    const Range range = as_reserved_range(node);
    const Uint128 last_offset = range.last.bits() - range.first.bits();
    check_new_item(
        node,
        std::ranges::any_of(host.addresses, [&](Address each) { return range.contains(each); }),
        host.addresses.size() + last_offset + 1);
    for (Uint128 offset = 0; offset <= last_offset; ++offset)
      host.addresses.emplace_back(range.first.bits() + offset);
  });
}

// A selector is written "key=value,key!=value", so neither part may hold what separates them.
void read_labels(ConfigTable& table, std::string_view key, Host& host) {
  table.for_each_member(key, R"(labels = { rack = "r7" })", [&](const Node& node) {
    if (!is_label_key(node.key)) {
      throw ConfigError(node.line, in_quotes(node.key) + " cannot name a label",
                        "use up to 63 letters, digits, dashes, underscores, dots and slashes");
    }
    const bool is_plain = node.kind == Node::Kind::integer || node.kind == Node::Kind::boolean;
    std::string value = is_plain ? node.text : as_line(node);
    if (value.size() > max_label_value_size || value.find(',') != std::string::npos)
      reject(node, "cannot be a label's value", "use up to 253 bytes, and no comma");
    if (host.labels.size() == max_labels)
      reject(node, "is one label too many", "give a host at most 64 labels");
    host.labels.push_back({node.key, std::move(value)});
  });
  std::ranges::sort(host.labels);
}

Host read_host(ConfigTable& table) {
  Host host{.line = table.line()};
  read_keys(table, host_keys, host);
  require_identity(table, host);
  host.boot = profile_id(host.boot_name);
  return host;
}

void read_hosts(ConfigTable& file, std::string_view key, Config& config) {
  file.allow_at_most(key, limits::hosts);
  size_t addresses = 0;
  file.for_each_table(key, "[[host]]", [&](ConfigTable& table) {
    addresses += config.hosts.emplace_back(read_host(table)).addresses.size();
    if (addresses <= limits::reserved_addresses) return;
    throw LimitExceeded(
        table.line(),
        "the hosts reserve more than " + std::to_string(limits::reserved_addresses) + " addresses",
        "give them longer prefixes");
  });
}

}  // namespace leasehold::config

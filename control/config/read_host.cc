#include <algorithm>

#include "control/config/readers.h"
#include "control/config/size_limits.h"
#include "control/config/spelling.h"

namespace leasehold {
namespace {

constexpr size_t max_list_size = 256;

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

Prefix as_reserved_prefix(const Node& node) {
  const Prefix prefix = as_network(node);
  if (prefix.address.is_v4() || prefix.length == 0)
    reject(node, "cannot be delegated", R"(give an IPv6 prefix like "fd77:0:0:100::/56")");
  return prefix;
}

// As dmidecode prints it. Firmware that has none sends all zeros or all ones.
Uuid as_uuid(const Node& node) {
  const std::optional<Buffer> bytes = parse_hex(as_text(node));
  if (!bytes || bytes->size() != sizeof(Uuid))
    reject(node, "is not a UUID", R"(write it like "00112233-4455-6677-8899-aabbccddeeff")");
  if (std::ranges::count(*bytes, bytes->front()) == std::ssize(*bytes))
    reject(node, "names no one machine", "use its MAC or switch port");
  return load<Uuid>(bytes->data());
}

// A short IPv6 prefix stands for each of its addresses: one for each boot stage.
void read_addresses(Table& table, Host& host) {
  for (const std::string_view key : {"addresses", "address"}) {
    std::vector<Range> ranges;
    table.read_list(key, ranges, [&](const Node& node) {
      const Range range = as_reserved_range(node);
      if (std::ranges::any_of(host.addresses, [&](Address each) { return range.contains(each); }))
        reject(node, "is listed twice", "remove one");
      if (range.last.bits() - range.first.bits() >= max_list_size - host.addresses.size()) {
        reject(node, "is one too many", "give a host at most " + std::to_string(max_list_size));
      }
      for (Uint128 offset = 0; offset <= range.last.bits() - range.first.bits(); ++offset)
        host.addresses.emplace_back(range.first.bits() + offset);
      return range;
    });
  }
}

template <class T>
void read_distinct(Table& table, std::initializer_list<std::string_view> keys, std::vector<T>& list,
                   T (*convert)(const Node&)) {
  for (const std::string_view key : keys) {
    table.read_list(key, list, [&](const Node& node) {
      T value = convert(node);
      if (std::ranges::count(list, value) > 0) reject(node, "is listed twice", "remove one");
      if (list.size() == max_list_size) {
        reject(node, "is one too many", "give a host at most " + std::to_string(max_list_size));
      }
      return value;
    });
  }
}

// Each circuit-id, on the switch that remote-id names if it is given.
void read_switch_ports(Table& table, Host& host) {
  std::vector<Buffer> circuit_ids;
  read_distinct(table, {"circuit-id", "circuit-ids", "interface-id"}, circuit_ids, as_text_or_hex);
  Buffer remote_id;
  if (table.read("remote-id", remote_id, as_text_or_hex) && circuit_ids.empty())
    circuit_ids.emplace_back();
  for (Buffer& circuit_id : circuit_ids) host.ports.push_back({std::move(circuit_id), remote_id});
  if (host.ports.empty()) {
    for (const std::string_view key : {"relays", "relay"})
      table.forbid(key, "says where a switch port is, and the host has none", "add a circuit-id");
  }
  read_distinct(table, {"relays", "relay"}, host.relays, as_address);
}

void read_identity(Table& table, Host& host) {
  Diagnostics& diagnostics = table.diagnostics();
  const size_t errors = diagnostics.error_count();
  read_distinct(table, {"macs", "mac"}, host.macs, as_mac);
  read_distinct(table, {"client-ids", "client-id", "duids", "duid"}, host.client_ids, as_client_id);
  read_distinct(table, {"uuids", "uuid"}, host.uuids, as_uuid);
  read_switch_ports(table, host);
  if (host.macs.empty() && !host.has_other_selectors() && diagnostics.error_count() == errors) {
    diagnostics.error(table.line(), "host " + shown(host.name) + " matches no machine",
                      "give it macs or client-ids, a uuid, or a circuit-id");
  }
}

void read_host_options(Table& table, Host& host) {
  const FamilyOptions options = read_options(table.find("options"), table.diagnostics());
  host.options4 = OptionSet(options.v4);
  host.options6 = OptionSet(options.v6);
}

}  // namespace

Host read_host(Table& table) {
  Host host{.line = table.line()};
  table.require("name", host.name, as_host_name);
  read_identity(table, host);
  read_addresses(table, host);
  read_distinct(table, {"prefixes", "prefix"}, host.prefixes, as_reserved_prefix);
  table.read("ignore", host.ignored, as_bool);
  table.read("boot", host.boot_name, as_line);
  host.boot = profile_id(host.boot_name);
  table.read("lease-time", host.lease_time, as_duration);
  read_host_options(table, host);
  return host;
}

std::vector<Host> read_hosts(Table& file) {
  file.allow_at_most("host", limits::hosts);
  std::vector<Host> hosts;
  size_t addresses = 0;
  file.for_each_table("host", "[[host]]", [&](Table& table) {
    addresses += hosts.emplace_back(read_host(table)).addresses.size();
    if (addresses <= limits::reserved_addresses) return;
    throw Excess(
        table.line(),
        "the hosts reserve more than " + std::to_string(limits::reserved_addresses) + " addresses",
        "give them longer prefixes");
  });
  return hosts;
}

}  // namespace leasehold

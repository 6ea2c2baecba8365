#include <algorithm>

#include "control/config/readers.h"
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

Address as_reserved_address(const Node& node) {
  const Address address = as_address(node);
  const bool is_unicast = address.is_v4() ? address.as_v4() != 0 && address.as_v4() >> 28 != 0xe &&
                                                address.as_v4() != UINT32_MAX
                                          : address && address.high() >> 56 != 0xff;
  if (!is_unicast) reject(node, "is not a unicast address", "give an address of a subnet");
  return address;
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

void read_identity(Table& table, Host& host) {
  Diagnostics& diagnostics = table.diagnostics();
  const size_t errors = diagnostics.error_count();
  read_distinct(table, {"macs", "mac"}, host.macs, as_mac);
  read_distinct(table, {"client-ids", "client-id"}, host.client_ids, as_client_id);
  if (host.macs.empty() && host.client_ids.empty() && diagnostics.error_count() == errors) {
    diagnostics.error(table.line(), "host " + shown(host.name) + " matches no machine",
                      "give it macs or client-ids");
  }
}

void read_host_options(Table& table, Host& host) {
  FamilyOptions options = read_options(table.find("options"), table.diagnostics());
  add_default_route(options.v4, {});
  if (lacks_default_route(options.v4)) {
    table.diagnostics().warning(
        table.line(), "the routes of host " + shown(host.name) + " have no default route",
        "clients that take them ignore the subnet's routers, so give the host its own");
  }
  host.options4 = OptionSet(options.v4);
  host.options6 = OptionSet(options.v6);
}

}  // namespace

Host read_host(Table& table) {
  Host host{.line = table.line()};
  table.require("name", host.name, as_host_name);
  read_identity(table, host);
  read_distinct(table, {"addresses", "address"}, host.addresses, as_reserved_address);
  table.read("lease-time", host.lease_time, as_duration);
  read_host_options(table, host);
  return host;
}

}  // namespace leasehold

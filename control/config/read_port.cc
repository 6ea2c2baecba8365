#include <fmt/format.h>
#include <net/if.h>

#include <algorithm>
#include <map>
#include <optional>

#include "base/text.h"
#include "control/config/readers.h"
#include "control/config/schema.h"
#include "dataplane/ports/sizing.h"

namespace leasehold::config {

namespace {

constexpr size_t max_bond_members = 8;
constexpr size_t max_devargs_size = 1024;

// In full and in lower case, as /sys and DPDK write it.
std::optional<std::string> parse_pci_address(std::string text) {
  for (char& letter : text) letter = static_cast<char>(std::tolower(uint8_t(letter)));
  if (std::ranges::count(text, ':') == 1) text.insert(0, "0000:");
  // Some bridges make domains of five digits.
  const std::string_view shape = text.size() == 13 ? "fffff:ff:1f.7" : "ffff:ff:1f.7";
  const auto fits = [](char letter, char most) {
    return std::isxdigit(most) != 0 ? std::isxdigit(uint8_t(letter)) != 0 && letter <= most
                                    : letter == most;
  };
  return std::ranges::equal(text, shape, fits) ? std::optional(text) : std::nullopt;
}

std::string as_pci_address(const Node& node) {
  if (auto address = parse_pci_address(as_line(node))) return *address;
  reject(node, "is not a PCI address", "give one as `lspci -D` shows it, such as 0000:3b:00.0");
}

std::vector<std::string> as_pci_addresses(const Node& node) {
  std::vector<std::string> addresses;
  for (const Node& item : items_of(node)) {
    addresses.push_back(as_pci_address(item));
    if (std::ranges::count(addresses, addresses.back()) > 1)
      reject(item, "is listed twice", "give each member of a bond once");
  }
  if (addresses.empty() || addresses.size() > max_bond_members) {
    reject(node, addresses.empty() ? "names no device" : "is too long",
           fmt::format("give one address, or up to {} for a bond", max_bond_members));
  }
  return addresses;
}

}  // namespace

Driver as_driver(const Node& node) {
  return as_choice<Driver>(node, {{"auto", Driver::automatic},
                                  {"af-xdp", Driver::af_xdp},
                                  {"af-packet", Driver::af_packet},
                                  {"tap", Driver::tap},
                                  {"memif", Driver::memif},
                                  {"pci", Driver::pci}});
}

BondMode as_bond_mode(const Node& node) {
  return as_choice<BondMode>(node, {{"active-backup", BondMode::active_backup},
                                    {"lacp", BondMode::lacp},
                                    {"802.3ad", BondMode::lacp}});
}

// One text with commas, as DPDK's manuals write it, or a list. Blanks around a key or a value do
// not count.
std::string as_devargs(const Node& node) {
  std::vector<std::string> arguments;
  for (const Node& item : items_of(node)) {
    const std::string text = as_line(item);
    for (const std::string_view argument : split(text, ",")) {
      const std::string bare = fmt::to_string(fmt::join(split(argument, " "), ""));
      const bool lacks_comma =
          split(argument, " =").size() > 2 && argument.find(' ') != std::string_view::npos;
      if (lacks_comma || bare.starts_with('=') || parse_pci_address(bare))
        reject(item, "is not a driver's arguments", R"(write them like "key=1,other=2")");
      if (!bare.empty()) arguments.push_back(bare);
    }
  }
  std::string all = fmt::to_string(fmt::join(arguments, ","));
  if (all.size() > max_devargs_size)
    reject(node, "is too long", fmt::format("give at most {} bytes", max_devargs_size));
  return all;
}

std::string as_interface_name(const Node& node) {
  if (node.is_list()) {
    reject(node, "is not an interface name",
           R"(give each interface a [[port]], or add driver = "pci" for a bond of devices)");
  }
  if (parse_pci_address(node.text)) {
    reject(node, "is a PCI address", R"(add driver = "pci", or give an interface's name)");
  }
  if (node.text.size() >= IFNAMSIZ || node.text.find_first_of("/, ") != std::string::npos) {
    reject(node, "is not an interface name",
           "give one as `ip link` shows it: at most 15 bytes, without slash, comma or space");
  }
  return as_line(node);
}

bool may_be_bond(const ConfigTable& table, const PortSpec& port) {
  return !port.members.empty() || !table.is_good("interface") || table.is_bad("driver");
}

void read_port_interface(ConfigTable& table, std::string_view key, PortSpec& port) {
  if (table.is_bad("driver")) {
    table.require(key, port.interface, [](const Node&) { return ""; });
  } else if (port.driver != Driver::pci) {
    table.require(key, port.interface,
                  port.driver == Driver::memif ? as_socket_path : as_interface_name);
  } else if (std::vector<std::string> devices; table.require(key, devices, as_pci_addresses)) {
    port.interface = fmt::to_string(fmt::join(devices, "+"));
    if (devices.size() == 1) return;
    port.members = std::move(devices);
    port.bond = BondMode::active_backup;
  }
}

void read_vlans(ConfigTable& table, std::string_view key, PortSpec& port) {
  table.for_each_table(key, "[[port.vlans]]", [&](ConfigTable& entry) {
    TapVlan vlan;
    read_keys(entry, vlan_keys, vlan);
    if (!entry.is_good("id")) return;
    if (std::ranges::count(port.vlans, vlan.id, &TapVlan::id) > 0)
      reject(*entry.peek("id"), "is listed twice", "give each VLAN of a port once");
    port.vlans.push_back(std::move(vlan));
  });
}

void read_ports(ConfigTable& file, std::string_view key, Config& config) {
  std::map<std::string, unsigned> interfaces;
  file.for_each_table(key, "[[port]]", [&](ConfigTable& table) {
    PortSpec& port = config.ports.emplace_back();
    read_keys(table, port_keys, port);
    std::vector<std::string> names = port.members;
    names.insert(names.end(), {port.members.empty() ? port.interface : "", port.twin});
    for (const std::string& name : names) {
      const auto [first, is_new] = interfaces.emplace(name, table.line());
      if (is_new || name.empty()) continue;
      table.diagnostics().error(
          table.line(),
          fmt::format("interface {} is already used at line {}", in_quotes(name), first->second),
          "give each port and each twin an interface of its own");
    }
  });
}

}  // namespace leasehold::config

#include <fmt/format.h>
#include <net/if.h>

#include <algorithm>
#include <map>
#include <optional>

#include "control/config/readers.h"
#include "control/config/spelling.h"
#include "dataplane/runtime/sizing.h"

namespace leasehold {
namespace {

constexpr size_t max_bond_members = 8;
constexpr size_t max_devargs_size = 1024;

Driver as_driver(const Node& node) {
  return as_choice<Driver>(node, {{"auto", Driver::automatic},
                                  {"af-xdp", Driver::af_xdp},
                                  {"af-packet", Driver::af_packet},
                                  {"tap", Driver::tap},
                                  {"memif", Driver::memif},
                                  {"pci", Driver::pci}});
}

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

void read_addresses(Table& table, std::vector<Prefix>& addresses) {
  table.read_list("addresses", addresses, as_interface_address);
  table.read_list("address", addresses, as_interface_address);
}

void read_twin(Table& table, PortSpec& port) {
  table.read("twin", port.twin, as_interface_name);
  read_addresses(table, port.addresses);
  table.for_each_table("vlans", "[[port.vlans]]", [&](Table& entry) {
    TwinVlan vlan;
    read_addresses(entry, vlan.addresses);
    if (!entry.require("id", vlan.id, integer_in(1, 4094))) return;
    if (std::ranges::count(port.vlans, vlan.id, &TwinVlan::id) > 0) {
      reject(*entry.find("id"), "is listed twice", "give each VLAN of a port once");
    }
    port.vlans.push_back(std::move(vlan));
  });
}

void forbid_twin(Table& table) {
  for (const std::string_view key : {"twin", "addresses", "address", "vlans"}) {
    table.forbid(key, "is only for the pci, tap and memif drivers",
                 "remove it: this port uses the addresses and VLANs that its interface has");
  }
}

BondMode as_bond_mode(const Node& node) {
  return as_choice<BondMode>(node, {{"active-backup", BondMode::active_backup},
                                    {"lacp", BondMode::lacp},
                                    {"802.3ad", BondMode::lacp}});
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

void read_devices(Table& table, PortSpec& port) {
  std::vector<std::string> addresses;
  const bool are_good = table.require("interface", addresses, as_pci_addresses);
  port.interface = fmt::to_string(fmt::join(addresses, "+"));
  if (are_good && addresses.size() == 1) {
    return table.forbid("bond", "needs two or more devices",
                        R"(list them like interface = ["3b:00.0", "3b:00.1"])");
  }
  port.members = std::move(addresses);
  port.bond = BondMode::active_backup;
  table.read("bond", port.bond, as_bond_mode);
}

PortSpec read_port(Table& table) {
  PortSpec port;
  const bool has_bad_driver =
      !table.read("driver", port.driver, as_driver) && table.find("driver") != nullptr;
  const bool is_pci = port.driver == Driver::pci;
  const bool is_path = port.driver == Driver::memif || has_bad_driver;
  if (is_pci) {
    read_devices(table, port);
  } else if (has_bad_driver) {
    table.require("interface", port.interface, [](const Node&) { return ""; });
    table.find("bond");
  } else {
    table.require("interface", port.interface, is_path ? as_socket_path : as_interface_name);
    table.forbid("bond", "is only for the pci driver", "name the kernel's bond as the interface");
  }
  table.read("queues", port.queues, integer_in(1, max_queues_of_port));
  if (is_pci || has_bad_driver) {
    table.read("checksum-offload", port.checksum_offload, as_bool);
    table.read("devargs", port.devargs, as_devargs);
  } else {
    table.forbid("checksum-offload", "is only for the pci driver", "remove it");
    table.forbid("devargs", "is only for the pci driver", "remove it");
  }
  if (port.driver == Driver::af_xdp || has_bad_driver) {
    table.read("zero-copy", port.zero_copy, as_bool);
  } else {
    table.forbid("zero-copy", "is only for the af-xdp driver", "remove it");
  }
  if (is_pci || is_path || port.driver == Driver::tap) {
    read_twin(table, port);
  } else {
    forbid_twin(table);
  }
  return port;
}

}  // namespace

std::vector<PortSpec> read_ports(Table& file) {
  std::vector<PortSpec> ports;
  std::map<std::string, unsigned> interfaces;
  file.for_each_table("port", "[[port]]", [&](Table& table) {
    const PortSpec& port = ports.emplace_back(read_port(table));
    std::vector<std::string> names = port.members;
    names.insert(names.end(), {port.members.empty() ? port.interface : "", port.twin});
    for (const std::string& name : names) {
      const auto [first, is_new] = interfaces.emplace(name, table.line());
      if (is_new || name.empty()) continue;
      table.diagnostics().error(
          table.line(),
          fmt::format("interface {} is already used at line {}", shown(name), first->second),
          "give each port and each twin an interface of its own");
    }
  });
  return ports;
}

}  // namespace leasehold

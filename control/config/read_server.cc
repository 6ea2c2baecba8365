#include <fmt/core.h>
#include <net/if.h>
#include <sched.h>
#include <sys/un.h>

#include <algorithm>
#include <map>
#include <optional>

#include "control/config/readers.h"
#include "control/config/spelling.h"

namespace leasehold {
namespace {

constexpr int64_t max_workers = 64;
constexpr int64_t max_queues = 256;

std::string as_socket_path(const Node& node) {
  constexpr size_t limit = sizeof(sockaddr_un::sun_path) - 1;
  if (node.text.size() > limit) {
    reject(node, "is too long for a socket", fmt::format("use a path of at most {} bytes", limit));
  }
  return as_line(node);
}

std::string as_log_level(const Node& node) {
  constexpr std::string_view levels[] = {"trace", "debug", "info", "warning", "error"};
  return folded(node.text) == "warn" ? "warning" : std::string(levels[as_index(node, levels)]);
}

Removal as_removal(const Node& node) {
  return as_choice<Removal>(
      node, {{"drain", Removal::drain}, {"move", Removal::move}, {"refuse", Removal::refuse}});
}

// RFC 8415 §11.1.
Buffer as_duid(const Node& node) {
  Buffer duid = as_hex(node);
  if (duid.size() < 3 || duid.size() > 130) reject(node, "is not a DUID", "give 3 to 130 bytes");
  return duid;
}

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

PortSpec read_port(Table& table) {
  PortSpec port;
  const bool has_bad_driver =
      !table.read("driver", port.driver, as_driver) && table.find("driver") != nullptr;
  const bool is_pci = port.driver == Driver::pci;
  const bool is_path = port.driver == Driver::memif || has_bad_driver;
  const auto as_name = is_path ? as_socket_path : as_interface_name;
  table.require("interface", port.interface, is_pci ? as_pci_address : as_name);
  table.read("queues", port.queues, integer_in(1, max_queues));
  if (is_pci || has_bad_driver) {
    table.read("checksum-offload", port.checksum_offload, as_bool);
  } else {
    table.forbid("checksum-offload", "is only for the pci driver", "remove it");
  }
  if (is_pci || is_path || port.driver == Driver::tap) {
    read_twin(table, port);
  } else {
    forbid_twin(table);
  }
  return port;
}

std::vector<unsigned> as_cores(const Node& node) {
  std::vector<unsigned> cores;
  for (const Node& item : items_of(node)) {
    const auto core = static_cast<unsigned>(as_integer(item, 0, CPU_SETSIZE - 1));
    if (std::ranges::count(cores, core) > 0) {
      reject(item, "is listed twice", "give each worker a core of its own");
    }
    cores.push_back(core);
  }
  if (std::ssize(cores) > max_workers) {
    reject(node, "is too long", fmt::format("list at most {} cores", max_workers));
  }
  return cores;
}

void read_workers(Table& table, ServerConfig& server) {
  const bool is_counted = table.read("workers", server.workers, integer_in(1, max_workers));
  table.read("cores", server.cores, as_cores);
  if (server.cores.empty()) return;
  if (!is_counted) server.workers = server.cores.size();
  if (server.workers == server.cores.size()) return;
  table.forbid("cores", fmt::format("does not match workers = {}", server.workers),
               "list one core for each worker, or leave `workers` out");
}

}  // namespace

ServerConfig read_server(Table& table) {
  ServerConfig server;
  table.read("data-dir", server.data_dir, as_line);
  table.read("socket", server.socket, as_socket_path);
  table.read("user", server.user, as_line);
  read_workers(table, server);
  table.read("spin", server.spin, as_bool);
  table.read("log-level", server.log_level, as_log_level);
  table.read("on-removal", server.on_removal, as_removal);
  table.read("journal-size", server.journal_bytes, as_size);
  table.read("journal-age", server.journal_age, as_duration);
  table.read("duid", server.duid, as_duid);
  return server;
}

std::vector<PortSpec> read_ports(Table& file) {
  std::vector<PortSpec> ports;
  std::map<std::string, unsigned> interfaces;
  file.for_each_table("port", "[[port]]", [&](Table& table) {
    const PortSpec& port = ports.emplace_back(read_port(table));
    for (const std::string& name : {port.interface, port.twin}) {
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

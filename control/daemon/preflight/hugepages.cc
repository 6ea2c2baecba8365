#include <fmt/core.h>

#include <map>

#include "base/text.h"
#include "control/daemon/preflight/checks.h"

namespace leasehold::daemon::preflight {
namespace {

constexpr uint64_t usual_page_size = 2 << 20;

using Node = std::optional<uint64_t>;  // none: the whole machine

uint64_t pages_for(uint64_t bytes, uint64_t page_size) {
  return (bytes + page_size - 1) / page_size;
}

Path pools_of(Node node) {
  return node ? fmt::format("/sys/devices/system/node/node{}/hugepages", *node)
              : "/sys/kernel/mm/hugepages";
}

// The number of free pages of each size. Only the whole machine's pools tell of reserved ones.
std::map<uint64_t, uint64_t> free_pages(const Machine& machine, Node node) {
  std::map<uint64_t, uint64_t> by_size;
  for (const std::string& name : machine.names_in(pools_of(node))) {
    const auto words = split(name, "-k");  // hugepages-2048kB
    const auto kib = words.size() == 3 ? to_number(words[1]) : std::nullopt;
    const uint64_t free = machine.number(pools_of(node) / name / "free_hugepages").value_or(0);
    const uint64_t reserved = machine.number(pools_of(node) / name / "resv_hugepages").value_or(0);
    if (kib) by_size[*kib << 10] = free - std::min(free, reserved);
  }
  return by_size;
}

// The size of the pages that would hold `bytes`. DPDK tries the smallest first.
std::optional<uint64_t> page_size_for(const Machine& machine, Node node, uint64_t bytes) {
  for (const auto& [size, count] : free_pages(machine, node)) {
    if (count >= pages_for(bytes, size)) return size;
  }
  return std::nullopt;
}

// The pages that others hold stay in the pool, so it grows by what is missing.
void report_shortage(const Machine& machine, Node node, uint64_t bytes, Severity severity,
                     const std::string& where, Report& report) {
  const Path size_file = pools_of(node) / "hugepages-2048kB/nr_hugepages";
  const std::optional<uint64_t> total = machine.number(size_file);
  if (!total) return report.fail("hugepages", "the kernel has no hugepages of 2 MiB; use another");
  const uint64_t needed = pages_for(bytes, usual_page_size);
  const uint64_t free = free_pages(machine, node)[usual_page_size];
  report.add(severity, "hugepages",
             fmt::format("{} pages of 2 MiB are needed{}, with {} free{}", needed, where, free,
                         severity == Severity::warning ? "; another node's are slower" : ""),
             {write_command(std::to_string(*total + needed - free), size_file)});
}

// The other drivers' state lies in the same heap, on any node.
std::map<Node, uint64_t> bytes_by_node(const Machine& machine, std::span<const PortSpec> ports,
                                       std::span<const PortNeeds> needs) {
  std::map<Node, uint64_t> by_node;
  uint64_t anywhere = 0;
  for (size_t index = 0; index < ports.size(); ++index) {
    if (ports[index].driver != Driver::pci) {
      anywhere += needs[index].heap_bytes;
      continue;
    }
    const Node node = PciDevice(machine, ports[index].pci_addresses().front()).numa_node;
    by_node[machine.has(pools_of(node)) ? node : Node()] += needs[index].heap_bytes;
  }
  by_node.begin()->second += anywhere;
  return by_node;
}

}  // namespace

uint64_t check_hugepages(const Machine& machine, std::span<const PortSpec> ports,
                         std::span<const PortNeeds> needs_of_ports, Report& report) {
  std::map<Node, uint64_t> needs = bytes_by_node(machine, ports, needs_of_ports);
  uint64_t total = 0;
  for (const auto& [node, bytes] : needs) total += bytes;
  if (needs.contains(Node())) needs = {{Node(), total}};
  // The server falls back on other nodes' pages.
  const Severity shortage =
      page_size_for(machine, Node(), total) ? Severity::warning : Severity::failure;

  uint64_t locked = 0;
  for (const auto& [node, bytes] : needs) {
    const std::string where = node ? fmt::format(" on NUMA node {}", *node) : "";
    const std::optional<uint64_t> found = page_size_for(machine, node, bytes);
    const uint64_t size = found.value_or(usual_page_size);
    locked += pages_for(bytes, size) * size;
    if (found) {
      report.pass("hugepages",
                  fmt::format("{} of {} MiB needed{}, and free",
                              counted(pages_for(bytes, size), "page"), size >> 20, where));
    } else {
      report_shortage(machine, node, bytes, shortage, where, report);
    }
  }
  return locked;
}

}  // namespace leasehold::daemon::preflight

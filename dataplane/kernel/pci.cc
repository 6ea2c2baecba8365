#include "dataplane/kernel/pci.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "base/error.h"
#include "dataplane/kernel/cores.h"

namespace leasehold {
namespace {

namespace fs = std::filesystem;

fs::path directory_of(const std::string& address) { return "/sys/bus/pci/devices/" + address; }

// Empty if the file is missing.
std::string first_word(const fs::path& file) {
  std::string word;
  std::ifstream(file) >> word;
  return word;
}

bool has_free_hugepages() {
  std::error_code ignored;
  for (const auto& size : fs::directory_iterator("/sys/kernel/mm/hugepages", ignored)) {
    if (first_word(size.path() / "free_hugepages") > "0") return true;
  }
  return false;
}

// No unbinding has taken such a card from the host, which would lose all its frames to DPDK.
void require_unused(const std::string& address) {
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(directory_of(address) / "net", ignored)) {
    const std::string name = entry.path().filename();
    const std::string use = find_use(name, list_interfaces(), list_addresses());
    if (!use.empty()) throw Error(fmt::format("{} {}; {}", name, use, free_the_card));
  }
}

}  // namespace

// Every interface that is up has an IPv6 link-local address, so that one is no sign of use.
std::string find_use(const std::string& name, std::span<const KernelInterface> interfaces,
                     std::span<const KernelAddress> addresses) {
  const auto interface = std::ranges::find(interfaces, name, &KernelInterface::name);
  if (interface == interfaces.end()) return {};
  for (const auto& [index, prefix] : addresses) {
    if (index == interface->index && !prefix.address.is_link_local())
      return "has the address " + to_string(prefix);
  }
  for (const KernelInterface& other : interfaces) {
    if (other.index == interface->master) return "is a member of " + other.name;
    if (other.parent == interface->index) return "carries " + other.name;
  }
  return {};
}

void require_ready_for_dpdk(const std::string& address) {
  constexpr std::string_view network_class = "0x02";
  if (!first_word(directory_of(address) / "class").starts_with(network_class)) {
    throw Error("there is no network card at this address; name one that `lspci -D` lists");
  }
  std::error_code unbound;
  const fs::path driver = fs::read_symlink(directory_of(address) / "driver", unbound).filename();
  const bool is_bifurcated = first_word(directory_of(address) / "vendor") == bifurcated_vendor;
  if (is_bifurcated ? !is_bifurcated_driver(driver.native()) : driver != "vfio-pci") {
    throw Error(fmt::format("the device is bound to {}, and needs {}; {}",
                            unbound ? "no driver" : driver.c_str(),
                            is_bifurcated ? "the kernel's own" : "vfio-pci", see_preflight));
  }
  if (is_bifurcated) require_unused(address);
  if (!has_free_hugepages()) {
    throw Error(fmt::format("the pci driver needs hugepages, and none is free; {}", see_preflight));
  }
}

std::vector<unsigned> cores_near(const std::string& address) {
  return parse_core_list(first_word(directory_of(address) / "local_cpulist"));
}

}  // namespace leasehold

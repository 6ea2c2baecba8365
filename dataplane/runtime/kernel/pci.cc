#include "dataplane/runtime/kernel/pci.h"

#include <fmt/core.h>

#include <filesystem>
#include <fstream>

#include "dataplane/runtime/kernel/cores.h"
#include "lease-db/error.h"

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

}  // namespace

void require_ready_for_dpdk(const std::string& address) {
  constexpr std::string_view network_class = "0x02";
  if (!first_word(directory_of(address) / "class").starts_with(network_class)) {
    throw Error("there is no network card at this address; name one that `lspci -D` lists");
  }
  std::error_code unbound;
  const fs::path driver = fs::read_symlink(directory_of(address) / "driver", unbound).filename();
  if (driver != "vfio-pci") {
    throw Error(fmt::format("the device is bound to {}, and needs vfio-pci; {}",
                            unbound ? "no driver" : driver.c_str(), see_preflight));
  }
  if (!has_free_hugepages()) {
    throw Error(fmt::format("the pci driver needs hugepages, and none is free; {}", see_preflight));
  }
}

std::vector<unsigned> cores_near(const std::string& address) {
  return parse_core_list(first_word(directory_of(address) / "local_cpulist"));
}

}  // namespace leasehold

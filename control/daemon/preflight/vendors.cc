#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "control/daemon/preflight/checks.h"
#include "dataplane/kernel/pci.h"

// What the cards of one maker need.

namespace leasehold::daemon::preflight {
namespace {

// The ConnectX-3 family, from 0x1002 to 0x1010, has the older driver.
std::string kernel_driver_for(const PciDevice& device) {
  return device.model >= 0x1002 && device.model <= 0x1010 ? "mlx4_core" : "mlx5_core";
}

Commands give_back_to_kernel(const PciDevice& device) {
  Commands commands = {"modprobe " + kernel_driver_for(device),
                       write_command("", device.directory / "driver_override")};
  if (!device.driver.empty())
    commands.push_back(write_command(device.address, device.directory / "driver/unbind"));
  commands.push_back(write_command(device.address, "/sys/bus/pci/drivers_probe"));
  return commands;
}

// The physical functions of Intel's 800 series, as DPDK's net_ice lists them.
bool is_ice(const PciDevice& device) {
  constexpr std::pair<uint64_t, uint64_t> models[] = {
      {0x0dbd, 0x0dbd}, {0x0dcd, 0x0dcd}, {0x124c, 0x124f}, {0x151d, 0x151d}, {0x1591, 0x1593},
      {0x1599, 0x159b}, {0x1888, 0x1888}, {0x188a, 0x189a}, {0x579c, 0x579f}};
  return device.vendor == "0x8086" && std::ranges::any_of(models, [&](const auto& range) {
           return device.model >= range.first && device.model <= range.second;
         });
}

}  // namespace

void check_bifurcated(const Machine& machine, const PciDevice& device, Report& report) {
  if (!is_bifurcated_driver(device.driver)) {
    return report.fail(
        "binding",
        fmt::format("{} is bound to {}, and NVIDIA's cards stay on the kernel's {}", device.address,
                    device.driver.empty() ? "no driver" : device.driver, kernel_driver_for(device)),
        give_back_to_kernel(device));
  }
  report.pass("binding",
              fmt::format("{} stays on {}, and needs no VFIO", device.address, device.driver));
  for (const std::string& name : machine.names_in(device.directory / "net")) {
    const std::string use = find_use(name, machine.interfaces, machine.addresses);
    if (!use.empty()) report.fail("binding", fmt::format("{} {}; {}", name, use, free_the_card));
  }
  check_verbs_file(machine, device, report);
}

void check_firmware(const Machine& machine, const PciDevice& device, const std::string& devargs,
                    Report& report) {
  if (!is_ice(device)) return;
  const Path usual = "/lib/firmware/intel/ice/ddp";
  std::string compressed;
  for (const Path& directory : {Path("/lib/firmware/updates/intel/ice/ddp"), usual}) {
    const std::string file = directory / "ice.pkg";
    if (machine.has(file)) return report.pass("firmware", device.address + " has " + file);
    if (machine.has(file + ".xz")) compressed = fmt::format("xzcat {0}.xz > {0}", file);
    if (machine.has(file + ".zst")) compressed = fmt::format("zstdcat {0}.zst > {0}", file);
  }
  const std::string text = fmt::format("{} needs {}/ice.pkg", device.address, usual.native());
  if (std::ranges::count(split(devargs, ","), "safe-mode-support=1") != 0) {
    report.warn("firmware", text + "; in safe mode it has no RSS and no checksum offload");
  } else if (!compressed.empty()) {
    report.fail("firmware", text + ", which DPDK cannot read compressed", {compressed});
  } else {
    report.fail(
        "firmware",
        text + R"(; install the firmware's package, or set devargs = "safe-mode-support=1")");
  }
}

}  // namespace leasehold::daemon::preflight

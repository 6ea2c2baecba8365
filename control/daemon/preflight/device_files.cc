#include <fmt/core.h>

#include <algorithm>

#include "control/daemon/preflight/checks.h"

namespace leasehold::daemon::preflight {
namespace {

struct DeviceFile {
  Path path;
  Path in_sysfs;      // there once the kernel has the device
  std::string grant;  // the command that lets this user in, less the path
};

// Opening these gives nothing by itself, so distributions let everybody do it.
constexpr char grant_to_all[] = "chmod 0666";

std::string grant_command(const DeviceFile& file) {
  return fmt::format("{} {}", file.grant, shell_word(file.path.native()));
}

// As in a container, whose /dev does not follow the kernel's devices.
Commands make_file(const Machine& machine, const DeviceFile& file) {
  std::string major_minor = machine.line(file.in_sysfs / "dev");
  std::ranges::replace(major_minor, ':', ' ');
  return {"mkdir -p " + shell_word(file.path.parent_path().native()),
          fmt::format("mknod -m 0600 {} c {}", shell_word(file.path.native()), major_minor),
          grant_command(file)};
}

void check_file(const Machine& machine, const DeviceFile& file, std::string_view module,
                Report& report) {
  const std::string name = file.path;
  if (machine.may_read_and_write(file.path)) {
    report.pass("privileges", name + " is open to this user");
  } else if (machine.has(file.path)) {
    report.fail("privileges", name + " is closed to this user", {grant_command(file)});
  } else if (machine.has(file.in_sysfs)) {
    report.fail("privileges", name + " is missing; a container must also be allowed the device",
                make_file(machine, file));
  } else {
    report.fail("privileges", name + " is missing",
                {fmt::format("modprobe {}", module), grant_command(file)});
  }
}

void check_group_file(const Machine& machine, const PciDevice& device, Report& report) {
  const std::string user = machine.effective_user();
  const DeviceFile file = {Path("/dev/vfio") / device.iommu_group,
                           Path("/sys/class/vfio") / device.iommu_group,
                           "chown " + shell_word(user)};
  if (device.is_on_vfio()) {
    check_file(machine, file, "vfio-pci", report);
  } else if (user != "0") {
    report.fail("privileges", fmt::format("binding makes {} for root alone", file.path.native()),
                {grant_command(file)});
  }
}

}  // namespace

void check_tun_file(const Machine& machine, Report& report) {
  check_file(machine, {"/dev/net/tun", "/sys/class/misc/tun", grant_to_all}, "tun", report);
}

void check_vfio_files(const Machine& machine, std::span<const PciDevice> devices, Report& report) {
  check_file(machine, {"/dev/vfio/vfio", "/sys/class/misc/vfio", grant_to_all}, "vfio", report);
  for (const PciDevice& device : devices) {
    if (!device.iommu_group.empty()) check_group_file(machine, device, report);
  }
}

void check_verbs_file(const Machine& machine, const PciDevice& device, Report& report) {
  const std::set<std::string> names = machine.names_in(device.directory / "infiniband_verbs");
  if (names.empty()) {
    return report.fail("binding", device.address + " has no verbs device, through which DPDK works",
                       {fmt::format("modprobe -a ib_uverbs {}_ib", device.driver.substr(0, 4))});
  }
  const std::string& name = *names.begin();
  check_file(
      machine,
      {Path("/dev/infiniband") / name, device.directory / "infiniband_verbs" / name, grant_to_all},
      "ib_uverbs", report);
}

}  // namespace leasehold::daemon::preflight

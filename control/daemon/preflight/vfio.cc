#include <fmt/core.h>

#include <algorithm>

#include "control/daemon/preflight/checks.h"

namespace leasehold::daemon::preflight {
namespace {

std::string unbind_command(const PciDevice& device) {
  return write_command(device.address, device.directory / "driver/unbind");
}

void warn_if_in_use(const Machine& machine, const PciDevice& device, Report& report) {
  const std::vector<std::string> uses = host_uses(machine, device);
  if (uses.empty()) return;
  report.warn("binding", fmt::format("{} carries {}; the host loses these when the device leaves "
                                     "{}, so be sure that you have another way in",
                                     device.address, joined(uses, ", "), device.driver));
}

Commands switch_on_at_boot(std::string_view parameter) {
  return {"mkdir -p /etc/default/grub.d",
          write_command(fmt::format(R"(GRUB_CMDLINE_LINUX="$GRUB_CMDLINE_LINUX {}")", parameter),
                        "/etc/default/grub.d/leasehold-iommu.cfg"),
          "update-grub"};
}

// The parameter with which the kernel was told to leave the IOMMU alone, if there is one.
std::string parameter_against_iommu(const Machine& machine) {
  for (const std::string& word : words_of(machine.line("/proc/cmdline"))) {
    if (word == "iommu=off" || word.ends_with("_iommu=off")) return word;
  }
  return "";
}

// Only Intel's, which the firmware describes in its DMAR table, may need to be asked for.
void explain_missing_iommu(const Machine& machine, const PciDevice& device, Report& report) {
  const auto fail = [&](std::string_view advice, Commands commands = {}) {
    report.fail("iommu", fmt::format("no IOMMU covers {}; {}", device.address, advice),
                std::move(commands));
  };
  if (const std::string against = parameter_against_iommu(machine); !against.empty()) {
    fail(fmt::format("take {} off the kernel's command line, then reboot", against),
         {fmt::format("sed -i {} /etc/default/grub",
                      shell_word(fmt::format(R"(s/\b{}//)", against))),
          "update-grub"});
  } else if (machine.has("/sys/firmware/acpi/tables/DMAR") &&
             machine.names_in("/sys/class/iommu").empty()) {
    fail("add intel_iommu=on to the kernel's command line, then reboot",
         switch_on_at_boot("intel_iommu=on"));
  } else {
    fail("enable VT-d, AMD-Vi or the SMMU in the firmware, or give the virtual machine an IOMMU");
  }
}

// The kernel hands out a group only if none of its drivers does DMA with a member.
bool blocks_its_group(const PciDevice& device) {
  return !device.driver.empty() && device.driver != "pci-stub" && device.driver != "pcieport" &&
         device.driver.find("vfio") == std::string::npos;
}

void check_group(const Machine& machine, const PciDevice& device, std::span<const PciDevice> served,
                 Report& report) {
  bool viable = true;
  for (const std::string& address : machine.names_in(device.directory / "iommu_group/devices")) {
    const PciDevice member(machine, address);
    const bool will_be_bound = std::ranges::count(served, address, &PciDevice::address) > 0;
    if (will_be_bound || !blocks_its_group(member)) continue;
    viable = false;
    warn_if_in_use(machine, member, report);
    // Taking a disk controller from a running host is nothing to offer for pasting.
    report.fail("iommu",
                fmt::format("{} shares group {} with {}, which {} drives; move the card to another "
                            "slot, or unbind that device if the host can do without it",
                            device.address, device.iommu_group, address, member.driver),
                member.is_network_card ? Commands{unbind_command(member)} : Commands{});
  }
  if (!viable) return;
  report.pass("iommu", fmt::format("{} is in group {}, which the host does not need otherwise",
                                   device.address, device.iommu_group));
}

void check_binding(const Machine& machine, const PciDevice& device, Report& report) {
  if (device.is_on_vfio()) return report.pass("binding", device.address + " is bound to vfio-pci");
  warn_if_in_use(machine, device, report);
  const std::string text = fmt::format("{} is bound to {}, not to vfio-pci", device.address,
                                       device.driver.empty() ? "no driver" : device.driver);
  // vfio-pci would refuse the device, which would be left with no driver at all.
  if (device.iommu_group.empty()) return report.fail("binding", text + "; enable the IOMMU first");

  Commands commands;
  if (!machine.has("/sys/bus/pci/drivers/vfio-pci")) commands.emplace_back("modprobe vfio-pci");
  commands.push_back(write_command("vfio-pci", device.directory / "driver_override"));
  if (!device.driver.empty()) commands.push_back(unbind_command(device));
  commands.push_back(write_command(device.address, "/sys/bus/pci/drivers_probe"));
  report.fail("binding", text, std::move(commands));
}

}  // namespace

void check_vfio(const Machine& machine, std::span<const PciDevice> devices, Report& report) {
  for (const PciDevice& device : devices) {
    if (device.iommu_group.empty()) {
      explain_missing_iommu(machine, device, report);
    } else {
      check_group(machine, device, devices, report);
    }
    check_binding(machine, device, report);
  }
}

}  // namespace leasehold::daemon::preflight

#pragma once

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <linux/magic.h>

#include <fstream>

#include "control/daemon/preflight/preflight.h"
#include "tests/lease-db/fixture.h"

namespace leasehold::daemon::preflight {

using Line = testing::Matcher<std::string>;

inline Line failure(const std::string& part) {
  return AllOf(testing::StartsWith("failure"), testing::HasSubstr(part));
}

inline Line warning(const std::string& part) {
  return AllOf(testing::StartsWith("warning"), testing::HasSubstr(part));
}

// A small /sys, /proc and /dev: two NUMA nodes of four cores, and a card on the second, ready for
// a server that runs as root. A test breaks one thing.
class FakeMachine : public testing::Test {
 protected:
  static constexpr char card[] = "0000:3b:00.0";
  static constexpr char whole_pool[] = "/sys/kernel/mm/hugepages/hugepages-2048kB";

  struct Process {
    unsigned user = 0;
    std::string effective = "000001ffffffffff";
    std::string bounding = "000001ffffffffff";
    std::string cores = "0-7";
    std::string memlock = "8388608";
    bool no_new_privileges = false;
  };

  FakeMachine() {
    std::filesystem::permissions(machine.root, std::filesystem::perms(0755));
    write("/sys/devices/system/cpu/online", "0-7");
    write("/sys/devices/system/node/online", "0-1");
    write("/sys/devices/system/node/node0/cpulist", "0-3");
    write("/sys/devices/system/node/node1/cpulist", "4-7");
    set_pool(pool(0), 0, 0);
    set_hugepages(1024, 1024);
    add_device(card, "vfio-pci");
    for (const char* file : {"/dev/net/tun", "/dev/vfio/vfio", "/dev/vfio/7"}) write(file, "");
    write("/proc/self/uid_map", "         0          0 4294967295");
    link("/proc/self/exe", "/usr/bin/leasehold");
    write("/proc/meminfo", "MemAvailable:   67108864 kB");
    write("/var/lib/leasehold/lost+found", "");
    machine.xdp_queues = [](const std::string&) { return 1; };
    machine.file_system = [this](const Path&) { return disk; };
    run_as(Process());
  }

  Path at(const Path& path) const { return machine.root / path.relative_path(); }
  static Path device(const std::string& address) { return "/sys/bus/pci/devices/" + address; }

  void write(const Path& file, std::string_view text) const {
    create_directories(at(file).parent_path());
    std::ofstream(at(file)) << text << '\n';
  }

  void link(const Path& path, const Path& target) const {
    create_directories(at(path).parent_path());
    remove(path);
    create_symlink(target, at(path));
  }

  void remove(const Path& path) const { remove_all(at(path)); }

  void bind(const std::string& address, const std::string& driver) const {
    write("/sys/bus/pci/drivers/" + driver + "/bind", "");
    link(device(address) / "driver", "../../drivers/" + driver);
  }

  void add_device(const std::string& address, const std::string& driver,
                  const std::string& group = "7", std::string_view pci_class = "0x020000") const {
    write(device(address) / "class", pci_class);
    write(device(address) / "numa_node", "1");
    link(device(address) / "iommu_group", at("/sys/kernel/iommu_groups/" + group));
    link("/sys/kernel/iommu_groups/" + group + "/devices/" + address, at(device(address)));
    bind(address, driver);
  }

  static std::string pool(unsigned node) {
    return fmt::format("/sys/devices/system/node/node{}/hugepages/hugepages-2048kB", node);
  }

  void set_pool(const std::string& path, uint64_t total, uint64_t free) const {
    write(path + "/nr_hugepages", std::to_string(total));
    write(path + "/free_hugepages", std::to_string(free));
  }

  // All on the card's node.
  void set_hugepages(uint64_t total, uint64_t free) const {
    set_pool(pool(1), total, free);
    set_pool(whole_pool, total, free);
  }

  void run_as(const Process& process) const {
    write("/proc/self/status",
          fmt::format("Uid:\t{0}\t{0}\t{0}\t{0}\nCapEff:\t{1}\nCapBnd:\t{2}\nNoNewPrivs:\t{3:d}\n"
                      "Cpus_allowed:\tff\nCpus_allowed_list:\t{4}",
                      process.user, process.effective, process.bounding, process.no_new_privileges,
                      process.cores));
    write("/proc/self/limits", fmt::format("Max open files      1024   4096   files\n"
                                           "Max locked memory   {0}    {0}    bytes",
                                           process.memlock));
  }

  void serve(Driver driver, unsigned count = 1) {
    ports.clear();
    machine.interfaces.clear();
    for (unsigned number = 1; number <= count; ++number) {
      machine.interfaces.push_back({.name = fmt::format("eth{}", number), .index = number});
      ports.push_back({machine.interfaces.back().name, driver});
    }
  }

  Report report() const { return check(machine, server, ports); }

  // Each finding that is not `ok`, then its commands.
  std::vector<std::string> complaints() const {
    std::vector<std::string> lines;
    const Report whole = report();
    for (const Finding& finding : whole.findings()) {
      if (finding.severity == Severity::ok) continue;
      lines.push_back((finding.severity == Severity::warning ? "warning: " : "failure: ") +
                      finding.text);
      lines.insert(lines.end(), finding.commands.begin(), finding.commands.end());
    }
    return lines;
  }

  TemporaryDirectory directory;
  FileSystemInfo disk = {.type = EXT4_SUPER_MAGIC, .free_bytes = uint64_t{100} << 30};
  Machine machine{directory.path()};
  std::vector<PortSpec> ports = {{card, Driver::pci}};
  config::ServerConfig server;
};

}  // namespace leasehold::daemon::preflight

#include <fmt/core.h>

#include <algorithm>

#include "control/daemon/preflight/checks.h"
#include "dataplane/kernel/cores.h"

namespace leasehold::daemon::preflight {
namespace {

using Cores = std::vector<unsigned>;

constexpr char online_cores[] = "/sys/devices/system/cpu/online";

bool is_among(const Cores& cores, unsigned core) { return std::ranges::count(cores, core) > 0; }

size_t count_common(const Cores& some, const Cores& others) {
  return std::ranges::count_if(some, [&](unsigned core) { return is_among(others, core); });
}

Cores affinity(const Machine& machine) {
  const auto list = machine.field("/proc/self/status", "Cpus_allowed_list:");
  return parse_core_list(list.empty() ? "" : list.front());
}

// That of the nearest control group that has one; empty if none has.
std::string cpuset(const Machine& machine) {
  const auto own = machine.field("/proc/self/cgroup", "0::");
  for (Path group = own.empty() ? "" : Path(own.front()).relative_path();;
       group = group.parent_path()) {
    std::string list = machine.line("/sys/fs/cgroup" / group / "cpuset.cpus.effective");
    if (!list.empty() || group.empty()) return list;
  }
}

// Whether each worker has a core among those of `list`. The server runs without.
void check_share(const Machine& machine, const std::string& list, std::string_view where,
                 unsigned workers, Report& report) {
  const Cores cores = parse_core_list(list);
  const std::string limit = cpuset(machine);
  const size_t usable = count_common(cores, affinity(machine));
  const size_t in_reach = count_common(cores, limit.empty() ? cores : parse_core_list(limit));
  const std::string text =
      fmt::format("{} for {}{}", counted(usable, "usable core"), counted(workers, "worker"), where);
  if (usable >= workers) {
    report.pass("cores", text);
  } else if (in_reach >= workers) {
    report.warn("cores", text + "; widen the affinity of the shell or unit that starts the server",
                {fmt::format("taskset -pc {} $$", shell_word(list))});
  } else if (usable > 0) {
    report.warn("cores", fmt::format("{}; set workers = {} under [server]", text, usable));
  } else {
    report.warn("cores", text + "; every frame will cross to another node");
  }
}

// A thread may be pinned outside its process's affinity, but not outside its cpuset.
void check_pinned(const Machine& machine, unsigned core, Report& report) {
  const Path power = fmt::format("/sys/devices/system/cpu/cpu{}/online", core);
  const std::string online = machine.line(online_cores);
  const std::string limit = cpuset(machine);
  const std::string allowed = limit.empty() ? online : limit;
  if (machine.line(power) == "0") {
    report.fail("cores", fmt::format("core {} is offline", core), {write_command("1", power)});
  } else if (!is_among(parse_core_list(allowed), core)) {
    report.fail("cores",
                fmt::format("core {} is out of this process's reach; choose `cores` from {}", core,
                            allowed));
  } else {
    report.pass("cores", fmt::format("core {} can take a worker", core));
  }
}

}  // namespace

void check_cores(const Machine& machine, const config::ServerConfig& server, Report& report) {
  if (server.cores.empty())
    check_share(machine, machine.line(online_cores), "", server.workers, report);
  for (const unsigned core : server.cores) check_pinned(machine, core, report);
}

void check_cores_near(const Machine& machine, const config::ServerConfig& server,
                      const std::string& port, uint64_t numa_node, Report& report) {
  const Path nodes = "/sys/devices/system/node";
  if (parse_core_list(machine.line(nodes / "online")).size() < 2) return;
  const std::string near = machine.line(nodes / fmt::format("node{}/cpulist", numa_node));
  const std::string where = fmt::format(" on NUMA node {}, where {} is", numa_node, port);
  if (server.cores.empty()) {
    check_share(machine, near, where, server.workers, report);
  } else if (count_common(server.cores, parse_core_list(near)) < server.cores.size()) {
    report.warn("cores", fmt::format("not all of `cores` are{}; that node has {}", where, near));
  }
}

}  // namespace leasehold::daemon::preflight

#include <fmt/core.h>

#include <algorithm>

#include "control/daemon/preflight/checks.h"

namespace leasehold::daemon::preflight {
namespace {

// What this process and its control groups have room for; none if nothing tells.
std::optional<uint64_t> available_bytes(const Machine& machine) {
  const auto words = machine.field("/proc/meminfo", "MemAvailable:");
  std::optional<uint64_t> available = words.empty() ? std::nullopt : to_number(words.front());
  if (available) *available <<= 10;
  const auto own = machine.field("/proc/self/cgroup", "0::");
  for (Path group = own.empty() ? "" : Path(own.front()).relative_path();;
       group = group.parent_path()) {
    if (const auto limit = machine.number("/sys/fs/cgroup" / group / "memory.max"))
      available = std::min(available.value_or(*limit), *limit);
    if (group.empty()) return available;
  }
}

}  // namespace

void check_memory(const Machine& machine, const PortNeeds& ports, unsigned workers,
                  Report& report) {
  constexpr uint64_t for_control = 64 << 20, for_worker = 44 << 20;
  const uint64_t needed = for_control + workers * for_worker + ports.memory_bytes;
  const std::string need = fmt::format("the ports and {} take up to {} MiB before any lease",
                                       counted(workers, "worker"), needed >> 20);
  const std::optional<uint64_t> available = available_bytes(machine);
  if (!available || *available >= needed) return report.pass("memory", need);
  report.fail("memory", fmt::format("{}, and {} MiB are available; take fewer workers or queues",
                                    need, *available >> 20));
}

// The server raises its own limit as far as the hard one.
void check_descriptors(const Machine& machine, uint64_t needed, Report& report) {
  const auto limits = machine.field("/proc/self/limits", "Max open files");
  const std::optional<uint64_t> hard = limits.size() > 1 ? to_number(limits[1]) : std::nullopt;
  if (!hard || *hard >= needed) return;
  report.fail("files",
              fmt::format("the server may open up to {} files, and the hard limit is {}; raise it "
                          "in the shell that starts the server, or with LimitNOFILE= in its unit",
                          needed, *hard),
              {fmt::format("prlimit --pid $$ --nofile={}", needed)});
}

}  // namespace leasehold::daemon::preflight

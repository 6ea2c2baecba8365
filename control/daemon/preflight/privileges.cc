#include <fmt/core.h>
#include <linux/capability.h>

#include <algorithm>

#include "control/daemon/preflight/checks.h"
#include "dataplane/ports/dhcp_filter.h"

namespace leasehold::daemon::preflight {
namespace {

using Capabilities = uint64_t;

constexpr Capabilities bit(int capability) { return Capabilities{1} << capability; }

constexpr Capabilities for_xdp = bit(CAP_BPF) | bit(CAP_IPC_LOCK);
constexpr char status[] = "/proc/self/status";

// As setcap and capsh write them.
std::string names_of(Capabilities set) {
  constexpr std::pair<int, std::string_view> known[] = {
      {CAP_NET_BIND_SERVICE, "cap_net_bind_service"},
      {CAP_NET_ADMIN, "cap_net_admin"},
      {CAP_NET_RAW, "cap_net_raw"},
      {CAP_IPC_LOCK, "cap_ipc_lock"},
      {CAP_BPF, "cap_bpf"}};
  std::vector<std::string> names;
  for (const auto& [capability, name] : known) {
    if ((set & bit(capability)) != 0) names.emplace_back(name);
  }
  return joined(names, ",");
}

bool is_in_user_namespace(const Machine& machine) {
  const auto mapping = words_of(machine.line("/proc/self/uid_map"));
  return mapping.size() == 3 && mapping[2] != "4294967295";
}

// What a line of the process's status amounts to.
Capabilities read_set(const Machine& machine, std::string_view label) {
  const auto words = machine.field(status, label);
  Capabilities set = words.empty() ? 0 : to_number(words.front(), 16).value_or(0);
  if ((set & bit(CAP_SYS_ADMIN)) != 0) set |= bit(CAP_BPF);
  // The kernel honours these two only in the first user namespace.
  return is_in_user_namespace(machine) ? set & ~for_xdp : set;
}

// None if there is no limit.
std::optional<uint64_t> lockable_bytes(const Machine& machine) {
  const auto words = machine.field("/proc/self/limits", "Max locked memory");
  return words.empty() ? 0 : to_number(words.front());
}

// Every port has packet sockets for its neighbours, and holds the servers' UDP ports.
Capabilities for_every_port(const Machine& machine) {
  const auto first_open = machine.number("/proc/sys/net/ipv4/ip_unprivileged_port_start");
  const bool ports_are_open = first_open && *first_open <= dhcp4_server_port;
  return bit(CAP_NET_ADMIN) | bit(CAP_NET_RAW) | (ports_are_open ? 0 : bit(CAP_NET_BIND_SERVICE));
}

// setcap replaces a file's whole set, so its command names `all`, not only what is `missing`. The
// kernel refuses to run a file with a capability from outside the bounding set.
void report_missing(const Machine& machine, Capabilities missing, Capabilities all,
                    Report& report) {
  const std::string text = "the process lacks " + names_of(missing);
  const Capabilities bounding = read_set(machine, "CapBnd:");
  const bool ignores_files = machine.field(status, "NoNewPrivs:") == std::vector<std::string>{"1"};
  if (ignores_files || (missing & ~bounding) != 0) {
    report.fail("privileges",
                text +
                    "; only what starts the server can grant that: a container's --cap-add, or a "
                    "unit's CapabilityBoundingSet= and AmbientCapabilities=");
  } else {
    report.fail("privileges", text + "; run as root, or give the program capabilities",
                {fmt::format("setcap {}+ep {}", names_of(all & bounding),
                             shell_word(machine.link_target("/proc/self/exe").native()))});
  }
}

}  // namespace

void check_capabilities(const Machine& machine, std::span<const PortSpec> ports, Report& report) {
  const bool uses_xdp = std::ranges::count(ports, Driver::af_xdp, &PortSpec::driver) > 0;
  const Capabilities xdp = lockable_bytes(machine) ? for_xdp : bit(CAP_BPF);
  const Capabilities needed = for_every_port(machine) | (uses_xdp ? xdp : 0);
  const Capabilities held = read_set(machine, "CapEff:");
  if (const Capabilities missing = needed & ~held) {
    report_missing(machine, missing, needed | (held & bit(CAP_IPC_LOCK)), report);
  } else {
    report.pass("privileges", "the process has " + names_of(needed));
  }
}

void check_memory_lock(const Machine& machine, uint64_t bytes, Report& report) {
  const std::optional<uint64_t> limit = lockable_bytes(machine);
  const std::string need = fmt::format("the ports must lock {} MiB", (bytes + (1 << 20) - 1) >> 20);
  if (!limit || *limit >= bytes || (read_set(machine, "CapEff:") & bit(CAP_IPC_LOCK)) != 0)
    return report.pass("memlock", need + ", and the process may");
  report.fail("memlock",
              fmt::format("{}, and the limit is {} KiB; raise it in the shell that starts the "
                          "server, or with LimitMEMLOCK= in its unit",
                          need, *limit >> 10),
              {fmt::format("prlimit --pid $$ --memlock={}", bytes)});
}

}  // namespace leasehold::daemon::preflight

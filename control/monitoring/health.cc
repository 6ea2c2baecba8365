#include "control/monitoring/health.h"

#include <thread>

#include "control/api/json.h"
#include "control/cluster/member.h"
#include "control/core/core.h"
#include "dataplane/runtime/pulse.h"
#include "dataplane/runtime/runtime.h"

namespace leasehold {
namespace {

using namespace std::chrono_literals;

// An idle worker turns every few milliseconds.
constexpr auto patience = 3s;

Cause why_not_in_role(cluster::Role role) {
  using enum cluster::Role;
  switch (role) {
    case no_quorum: return "no quorum of etcd answers";
    case catching_up: return "this node is catching up with its cluster";
    case unfit: return "this standby has no port that is up, or a full disk";
    case taking_over: return "this node is taking over";
    default: return std::nullopt;
  }
}

Cause why_port_is_out(const Runtime& runtime) {
  for (const PortFacts& port : runtime.ports()) {
    if (!port.fault.empty() && port.served_by.empty())
      return "a port has stopped receiving, and is not yet mended";
  }
  return std::nullopt;
}

}  // namespace

Cause why_unhealthy() {
  const RollCall workers("worker-");
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (!workers.silent().empty()) {
    if (std::chrono::steady_clock::now() > deadline) return "a worker has stopped turning";
    std::this_thread::sleep_for(1ms);
  }
  return std::nullopt;
}

Cause why_unready(const Vitals& vitals) {
  if (vitals.member != nullptr) {
    const cluster::Role role = vitals.member->view().role;
    if (role != cluster::Role::active) {
      const Cause cause = why_not_in_role(role);
      return cause ? cause : why_port_is_out(vitals.runtime);
    }
  }
  const Core* core = vitals.core;
  if (core == nullptr || !core->crew.is_serving()) return "the server is starting or stopping";
  if (core->committer.is_stalled()) return "the disk is stalled";
  if (core->committer.is_disk_full()) return "the disk is full";
  if (const Cause cause = why_port_is_out(vitals.runtime)) return cause;
  if (!vitals.has_usable_port) return "no port is up and has an address";
  return std::nullopt;
}

api::Response verdict_response(Cause cause) {
  return cause ? api::error_response(503, *cause) : api::Response{.body = "{\"ok\":true}\n"};
}

}  // namespace leasehold

#include "control/api/monitoring/health.h"

#include <thread>

#include "control/api/routes.h"
#include "control/cluster/member.h"
#include "control/http/json.h"
#include "control/server/server_view.h"
#include "dataplane/runtime/heartbeat.h"
#include "dataplane/runtime/runtime.h"

namespace leasehold::api {
namespace {

using namespace std::chrono_literals;

using Cause = std::optional<std::string_view>;

// An idle worker turns every few milliseconds.
constexpr auto liveness_timeout = 3s;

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
      return "a port has stopped receiving, and is not yet repaired";
  }
  return std::nullopt;
}

// Waits for each running worker to go once round its loop.
Cause why_unhealthy() {
  const LivenessCheck workers("worker-");
  const auto deadline = std::chrono::steady_clock::now() + liveness_timeout;
  while (!workers.silent().empty()) {
    if (std::chrono::steady_clock::now() > deadline) return "a worker thread is stuck";
    std::this_thread::sleep_for(1ms);
  }
  return std::nullopt;
}

HttpResponse health_response(Cause cause) {
  return cause ? http::error_response(503, *cause) : HttpResponse{.body = "{\"ok\":true}\n"};
}

}  // namespace

Cause why_unready(Process& process) {
  if (const cluster::Member* member = process.cluster()) {
    const cluster::Role role = member->view().role;
    if (role != cluster::Role::active && role != cluster::Role::alone) {
      const Cause cause = why_not_in_role(role);
      return cause ? cause : why_port_is_out(process.runtime());
    }
  }
  const auto server = process.active();
  if (server == nullptr || !server->is_serving()) return "the server is starting or stopping";
  if (server->is_stalled()) return "the disk is stalled";
  if (server->is_disk_full()) return "the disk is full";
  if (const Cause cause = why_port_is_out(process.runtime())) return cause;
  if (!process.has_usable_port()) return "no port is up and has an address";
  return std::nullopt;
}

HttpResponse get_health(Process& /*process*/, const HttpRequest& /*request*/) {
  return health_response(why_unhealthy());
}

HttpResponse get_readiness(Process& process, const HttpRequest& /*request*/) {
  return health_response(why_unready(process));
}

HttpResponse get_activity(Process& process, const HttpRequest& /*request*/) {
  const Cause cause = why_unready(process);
  return health_response(cause || process.active() ? cause : "this node is a standby");
}

}  // namespace leasehold::api

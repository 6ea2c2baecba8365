#include "control/events/sink.h"

#include <thread>

#include "control/core/core.h"

namespace leasehold::events {

std::shared_ptr<const Edition> edition_in_force(const Core& core, const std::stop_token& stop) {
  while (!core.crew.is_serving()) {
    if (stop.stop_requested()) throw Stopping();
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  return core.publisher.current();
}

std::unique_ptr<Sink> make_sink(const NotifyConfig& config, const Core& core) {
  switch (config.kind) {
    case SinkKind::exec: return exec_sink(config);
    case SinkKind::webhook: return webhook_sink(config);
    case SinkKind::dnsmasq_script: return dnsmasq_script_sink(config, core);
    case SinkKind::maas_socket: return maas_socket_sink(config, core);
  }
  __builtin_unreachable();
}

}  // namespace leasehold::events

#include "control/services/events/sink.h"

#include <thread>

#include "control/sys/periodic_thread.h"

namespace leasehold::services {

std::shared_ptr<const server::PublishedSnapshot> SinkContext::await_snapshot(
    const std::stop_token& stop) const {
  while (!server.is_serving()) {
    if (stop.stop_requested()) throw sys::Stopping();
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  return server.published();
}

// This declares the function of each kind, so one that is missing fails to link.
template <class Settings>
std::unique_ptr<Sink> new_sink_of_kind(const Settings& settings, const SinkContext& context) {
  extern std::unique_ptr<Sink> new_sink(const Settings&, const SinkContext&);
  return new_sink(settings, context);
}

std::unique_ptr<Sink> make_sink(const config::NotifyConfig& config,
                                const server::ServerView& server) {
  const SinkContext context{config.name, std::chrono::seconds(config.timeout), server};
  return std::visit([&](const auto& kind) { return new_sink_of_kind(kind, context); }, config.sink);
}

}  // namespace leasehold::services

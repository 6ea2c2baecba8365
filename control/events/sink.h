#pragma once

#include <chrono>
#include <memory>
#include <span>
#include <stop_token>

#include "control/config/notify_config.h"
#include "control/events/event_json.h"

namespace leasehold {
struct Core;
struct Edition;
}  // namespace leasehold

namespace leasehold::events {

// How long a delivery that is under way may still take once it is told to stop.
inline constexpr std::chrono::milliseconds stop_grace{500};

// Where one consumer's events go. Order, retries and the cursor are not its concern.
class Sink {
 public:
  virtual ~Sink() = default;

  virtual size_t batch_limit() const { return 1; }
  // Returns once the receiver has taken them all, and otherwise throws Error. It gives up at the
  // consumer's timeout, and within stop_grace of `stop`. After an Error it gets the same events.
  virtual void deliver(std::span<const Json> events, const std::stop_token& stop) = 0;
};

// Consumers start before the configuration is in force, so this waits for that. Throws at `stop`.
std::shared_ptr<const Edition> edition_in_force(const Core& core, const std::stop_token& stop);

// Each kind is in the file of its name. None does anything that can fail before it delivers.
std::unique_ptr<Sink> exec_sink(const NotifyConfig& config);
std::unique_ptr<Sink> webhook_sink(const NotifyConfig& config);
std::unique_ptr<Sink> dnsmasq_script_sink(const NotifyConfig& config, const Core& core);
std::unique_ptr<Sink> maas_socket_sink(const NotifyConfig& config, const Core& core);

std::unique_ptr<Sink> make_sink(const NotifyConfig& config, const Core& core);

}  // namespace leasehold::events

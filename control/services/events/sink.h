#pragma once

#include <memory>
#include <span>
#include <stop_token>

#include "control/config/notify_config.h"
#include "control/server/server_view.h"
#include "control/services/events/lease_event.h"

namespace leasehold::services {

// Where one consumer's events go. Order, retries and the cursor are not its concern.
class Sink {
 public:
  virtual ~Sink() = default;

  virtual size_t batch_limit() const { return 1; }
  // Returns once the receiver has taken them all, and otherwise throws Error. It gives up at the
  // consumer's timeout, and within stop_grace of `stop`. After an Error it gets the same events.
  virtual void deliver(std::span<const LeaseEvent> events, const std::stop_token& stop) = 0;
};

// What every kind of sink is given, beside its own settings.
struct SinkContext {
  std::string consumer;  // its name
  std::chrono::seconds timeout;
  const server::ServerView& server;

  // Consumers start before the configuration is in force, so this waits for that. Throws at `stop`.
  std::shared_ptr<const server::PublishedSnapshot> await_snapshot(
      const std::stop_token& stop) const;
};

// Each kind of SinkConfig has a file in sinks/ that defines
//   std::unique_ptr<Sink> new_sink(const ThatKind&, const SinkContext&);
// None does anything that can fail before it delivers.
std::unique_ptr<Sink> make_sink(const config::NotifyConfig& config,
                                const server::ServerView& server);

}  // namespace leasehold::services

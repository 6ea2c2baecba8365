#pragma once

#include "control/server/server_control.h"
#include "control/services/events/event_reader.h"
#include "control/services/events/sink.h"

namespace leasehold::services {

struct ConsumerStatus {
  std::string name;
  bool is_resynchronising = false;  // after a gap
  Seq seq = 0;                      // of the last event that it has passed
  uint64_t lag = 0;
  unsigned failures = 0;   // in a row
  std::string last_error;  // empty if it has never failed
  int64_t last_error_ms = 0;
};

Json to_json(const ConsumerStatus& status);

// Carries one [[notify]]'s events to its sink: in order, and each until it is taken.
class Consumer {
 public:
  Consumer(server::ServerControl& server, config::NotifyConfig config, std::unique_ptr<Sink> sink,
           const ConsumerCursor& cursor);

  // One delivery. After a failure, returns how long to rest; otherwise zero.
  std::chrono::milliseconds step(const std::stop_token& stop = {});
  // Steps until told to stop, and sleeps while there is nothing to do.
  void run(const std::stop_token& stop);
  // Submits the cursor if it has moved. Steps do so once a second at most.
  void save();

  const config::NotifyConfig& config() const { return config_; }
  const ConsumerCursor& cursor() const { return reader_.cursor(); }
  bool is_caught_up() const { return reader_.is_caught_up(); }
  // This one is for any thread.
  ConsumerStatus status() const;

 private:
  void deliver(const std::stop_token& stop);
  std::chrono::milliseconds note_failure(const std::string& cause);

  server::ServerControl& server_;
  const config::NotifyConfig config_;
  const std::unique_ptr<Sink> sink_;
  EventReader reader_;
  ConsumerCursor saved_;
  Seconds saved_at_ = 0;

  mutable std::mutex mutex_;
  ConsumerCursor shown_;
  unsigned failures_ = 0;  // in a row
  std::string last_error_;
  int64_t last_error_ms_ = 0;
};

}  // namespace leasehold::services

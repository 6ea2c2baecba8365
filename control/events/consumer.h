#pragma once

#include "control/core/core.h"
#include "control/events/feed.h"
#include "control/events/sink.h"

namespace leasehold::events {

// Carries one [[notify]]'s events to its sink: in order, and each until it is taken.
class Consumer {
 public:
  Consumer(Core& core, NotifyConfig config, std::unique_ptr<Sink> sink, const Cursor& cursor);

  // One delivery. After a failure, returns how long to rest; otherwise zero.
  std::chrono::milliseconds step(const std::stop_token& stop = {});
  // Steps until told to stop, and sleeps while there is nothing to do.
  void run(const std::stop_token& stop);
  // Submits the cursor if it has moved. Steps do so once a second at most.
  void save();

  const NotifyConfig& config() const { return config_; }
  const Cursor& cursor() const { return feed_.cursor(); }
  bool is_caught_up() const { return feed_.is_caught_up(); }
  // This one is for any thread.
  Json status() const;

 private:
  void deliver(const std::stop_token& stop);
  std::chrono::milliseconds note_failure(const std::string& cause);

  Core& core_;
  const NotifyConfig config_;
  const std::unique_ptr<Sink> sink_;
  Feed feed_;
  Cursor saved_;
  Seconds saved_at_ = 0;

  mutable std::mutex mutex_;
  Cursor shown_;
  unsigned failures_ = 0;  // in a row
  std::string last_error_;
  int64_t last_error_ms_ = 0;
};

}  // namespace leasehold::events

#pragma once

#include <thread>

#include "control/events/consumer.h"

namespace leasehold::events {

struct NotifierOptions {
  std::function<std::unique_ptr<Sink>(const NotifyConfig&, const Core&)> sink_for = make_sink;
  bool threads = true;  // without them, the owner steps each consumer
};

// Keeps a Consumer, on a thread of its own, for each [[notify]] in force.
class Notifier final : public ConfigFollower {
 public:
  explicit Notifier(Core& core, NotifierOptions options = {});
  ~Notifier() override;

  // Stores a new consumer's cursor with the version that brings it, so it can miss nothing.
  void prepare(const Config& next, Submission& submission) override;
  void adopt(const Config& config) override;
  // Ends every consumer and submits its cursor. The next adopt() starts them again.
  void stop();

  Consumer& consumer(const std::string& name);
  // An array, in the order of the names. It never waits for a delivery.
  Json status() const;

 private:
  struct Running {
    std::unique_ptr<Consumer> consumer;
    std::jthread thread;
  };

  Cursor starting_point() const;
  void start(const NotifyConfig& config, const Cursor& cursor);
  // Ends those that are not just as `wanted` has them, and returns where each had got to.
  std::map<std::string, Cursor> stop_all_but(std::span<const NotifyConfig> wanted);

  Core& core_;
  const NotifierOptions options_;
  const Seq head_at_start_;

  mutable std::mutex mutex_;  // for status(): the Configurator makes one change at a time
  std::map<std::string, Running> running_;
};

}  // namespace leasehold::events

#pragma once

#include <thread>

#include "control/services/events/consumer.h"
#include "control/services/service.h"

namespace leasehold::services {

struct NotifierOptions {
  std::function<std::unique_ptr<Sink>(const config::NotifyConfig&, const server::ServerView&)>
      sink_for = make_sink;
  bool threads = true;  // without them, the owner steps each consumer
};

// Keeps a Consumer, on a thread of its own, for each [[notify]] in force.
class Notifier final : public Service, public server::ConfigObserver {
 public:
  explicit Notifier(server::ServerControl& server, NotifierOptions options = {});
  ~Notifier() override;

  // Stores a new consumer's cursor with the version that brings it, so it can miss nothing.
  void prepare(const config::Config& next, server::WriteBatch& batch) override;
  void adopt(const config::Config& config) override;
  // Consumers come with the configuration, so they run from adopt() on.
  void start() override {}
  // Ends every consumer and submits its cursor. The next adopt() starts them again.
  void stop() override;

  Consumer& consumer(const std::string& name);
  // In the order of the names. It never waits for a delivery.
  std::vector<ConsumerStatus> status() const;

 private:
  struct Running {
    std::unique_ptr<Consumer> consumer;
    std::jthread thread;
  };

  ConsumerCursor starting_point() const;
  void start_consumer(const config::NotifyConfig& config, const ConsumerCursor& cursor);
  // Ends those that are not just as `wanted` has them, and returns where each had got to.
  std::map<std::string, ConsumerCursor> stop_all_but(std::span<const config::NotifyConfig> wanted);

  server::ServerControl& server_;
  const NotifierOptions options_;
  const Seq head_at_start_;

  mutable std::mutex mutex_;  // for status(): the Configurator makes one change at a time
  std::map<std::string, Running> running_;
};

}  // namespace leasehold::services

#include "control/services/events/notifier.h"

namespace leasehold::services {

Notifier::Notifier(server::ServerControl& server, NotifierOptions options)
    : server_(server), options_(std::move(options)), head_at_start_(server.store().head()) {
  server_.add_observer(*this);
}

Notifier::~Notifier() {
  server_.remove_observer(*this);
  stop();
}

// A consumer that comes with a start is also owed what that start has done so far.
ConsumerCursor Notifier::starting_point() const {
  return {server_.store().stream(), server_.is_serving() ? server_.store().head() : head_at_start_};
}

void Notifier::prepare(const config::Config& next, server::WriteBatch& batch) {
  for (const config::NotifyConfig& config : next.notify) {
    if (!running_.contains(config.name)) put_cursor(batch, config.name, starting_point());
  }
}

void Notifier::adopt(const config::Config& config) {
  std::map<std::string, ConsumerCursor> cursors = stop_all_but(config.notify);
  cursors.merge(stored_cursors(server_.store()));
  for (const config::NotifyConfig& wanted : config.notify) {
    // One whose cursor is lost has no place in any stream, and is told of a gap.
    if (!running_.contains(wanted.name)) start_consumer(wanted, cursors[wanted.name]);
    cursors.erase(wanted.name);
  }
  if (cursors.empty()) return;
  server::WriteBatch batch;
  for (const auto& [name, cursor] : cursors) erase_cursor(batch, name);
  server_.submit(std::move(batch));
}

void Notifier::stop() { stop_all_but({}); }

void Notifier::start_consumer(const config::NotifyConfig& config, const ConsumerCursor& cursor) {
  Running running{
      std::make_unique<Consumer>(server_, config, options_.sink_for(config, server_), cursor)};
  if (options_.threads) {
    running.thread = std::jthread(
        [consumer = running.consumer.get()](const std::stop_token& stop) { consumer->run(stop); });
  }
  const std::scoped_lock lock(mutex_);
  running_.emplace(config.name, std::move(running));
}

// All are told before any is waited for, so their graces run side by side.
std::map<std::string, ConsumerCursor> Notifier::stop_all_but(
    std::span<const config::NotifyConfig> wanted) {
  std::map<std::string, ConsumerCursor> cursors;
  for (auto& [name, running] : running_) {
    if (std::ranges::count(wanted, running.consumer->config()) != 0) continue;
    running.thread.request_stop();
    cursors[name] = {};
  }
  for (auto& [name, cursor] : cursors) {
    Running& running = running_.at(name);
    if (running.thread.joinable()) running.thread.join();
    running.consumer->save();
    cursor = running.consumer->cursor();
    const std::scoped_lock lock(mutex_);
    running_.erase(name);
  }
  return cursors;
}

Consumer& Notifier::consumer(const std::string& name) { return *running_.at(name).consumer; }

std::vector<ConsumerStatus> Notifier::status() const {
  const std::scoped_lock lock(mutex_);
  std::vector<ConsumerStatus> list;
  for (const auto& [name, running] : running_) list.push_back(running.consumer->status());
  return list;
}

}  // namespace leasehold::services

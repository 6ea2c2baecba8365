#include "control/events/notifier.h"

#include <nlohmann/json.hpp>

namespace leasehold::events {

Notifier::Notifier(Core& core, NotifierOptions options)
    : core_(core), options_(std::move(options)), head_at_start_(core.store.head()) {
  core_.configurator.set_follower(this);
}

Notifier::~Notifier() {
  core_.configurator.set_follower(nullptr);
  stop();
}

// A consumer that comes with a start is also owed what that start has done so far.
Cursor Notifier::starting_point() const {
  return {core_.store.stream(), core_.crew.is_serving() ? core_.store.head() : head_at_start_};
}

void Notifier::prepare(const Config& next, Submission& submission) {
  for (const NotifyConfig& config : next.notify) {
    if (!running_.contains(config.name)) put_cursor(submission, config.name, starting_point());
  }
}

void Notifier::adopt(const Config& config) {
  std::map<std::string, Cursor> cursors = stop_all_but(config.notify);
  cursors.merge(stored_cursors(core_.store));
  for (const NotifyConfig& wanted : config.notify) {
    // One whose cursor is lost has no place in any stream, and is told of a gap.
    if (!running_.contains(wanted.name)) start(wanted, cursors[wanted.name]);
    cursors.erase(wanted.name);
  }
  if (cursors.empty()) return;
  Submission submission;
  for (const auto& [name, cursor] : cursors) erase_cursor(submission, name);
  core_.committer.submit(std::move(submission));
}

void Notifier::stop() { stop_all_but({}); }

void Notifier::start(const NotifyConfig& config, const Cursor& cursor) {
  Running running{
      std::make_unique<Consumer>(core_, config, options_.sink_for(config, core_), cursor)};
  if (options_.threads) {
    running.thread = std::jthread(
        [consumer = running.consumer.get()](const std::stop_token& stop) { consumer->run(stop); });
  }
  const std::scoped_lock lock(mutex_);
  running_.emplace(config.name, std::move(running));
}

// All are told before any is waited for, so their graces run side by side.
std::map<std::string, Cursor> Notifier::stop_all_but(std::span<const NotifyConfig> wanted) {
  std::map<std::string, Cursor> cursors;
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

Json Notifier::status() const {
  const std::scoped_lock lock(mutex_);
  Json list = Json::array();
  for (const auto& [name, running] : running_) list.push_back(running.consumer->status());
  return list;
}

}  // namespace leasehold::events

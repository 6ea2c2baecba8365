#include "control/services/events/consumer.h"

#include <condition_variable>
#include <nlohmann/json.hpp>

#include "control/sys/log.h"

namespace leasehold::services {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::milliseconds first_rest = 250ms;
constexpr std::chrono::milliseconds longest_rest = 10s;

void rest_for(std::chrono::milliseconds duration, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, duration, [] { return false; });
}

}  // namespace

Consumer::Consumer(server::ServerControl& server, config::NotifyConfig config,
                   std::unique_ptr<Sink> sink, const ConsumerCursor& cursor)
    : server_(server),
      config_(std::move(config)),
      sink_(std::move(sink)),
      reader_(server.store(), server.clock(), config_.events, cursor),
      saved_(cursor),
      shown_(cursor) {}

std::chrono::milliseconds Consumer::step(const std::stop_token& stop) {
  std::chrono::milliseconds rest = 0ms;
  try {
    deliver(stop);
  } catch (const std::exception& failure) {
    if (!stop.stop_requested()) rest = note_failure(failure.what());
  }
  if (server_.clock().now() != saved_at_ && !server_.is_disk_full()) save();
  return rest;
}

void Consumer::run(const std::stop_token& stop) {
  pthread_setname_np(pthread_self(), "notify");
  while (!stop.stop_requested()) {
    if (const std::chrono::milliseconds rest = step(stop); rest != 0ms) {
      rest_for(rest, stop);
    } else if (is_caught_up()) {
      server_.await_event(cursor().seq, 200ms);
    }
  }
}

void Consumer::deliver(const std::stop_token& stop) {
  const std::span<const LeaseEvent> events = reader_.peek(sink_->batch_limit());
  if (!events.empty()) sink_->deliver(events, stop);
  if (!events.empty() && events.front().kind == LeaseEvent::Kind::gap) {
    log::warning(
        "consumer {} missed events that the journal no longer has, and now gets every "
        "address's state",
        config_.name);
  }
  reader_.take(events.size());
  const std::scoped_lock lock(mutex_);
  shown_ = cursor();
  if (std::exchange(failures_, 0) != 0) log::info("consumer {} accepts events again", config_.name);
}

std::chrono::milliseconds Consumer::note_failure(const std::string& cause) {
  const std::scoped_lock lock(mutex_);
  if (failures_ == 0) log::warning("consumer {}: {}; its events wait", config_.name, cause);
  last_error_ = cause;
  last_error_ms_ = server_.clock().wall_ms();
  return std::min(first_rest * (1 << std::min(failures_++, 16U)), longest_rest);
}

void Consumer::save() {
  if (cursor() == saved_) return;
  saved_ = cursor();
  saved_at_ = server_.clock().now();
  server::WriteBatch batch;
  put_cursor(batch, config_.name, saved_);
  server_.submit(std::move(batch));
}

ConsumerStatus Consumer::status() const {
  const std::scoped_lock lock(mutex_);
  const Seq head = server_.store().head();
  const Seq seq = shown_.stream == server_.store().stream() ? std::min(shown_.seq, head) : 0;
  return {config_.name,  shown_.states_from.has_value(), seq, head - seq, failures_, last_error_,
          last_error_ms_};
}

Json to_json(const ConsumerStatus& status) {
  const char* const activity = status.is_resynchronising ? "resynchronising" : "ok";
  const bool has_failed = !status.last_error.empty();
  return {{"name", status.name},
          {"state", status.failures != 0 ? "failing" : activity},
          {"seq", status.seq},
          {"lag", status.lag},
          {"failures", status.failures},
          {"last-error", text_or_null(status.last_error)},
          {"last-error-time", has_failed ? Json(to_rfc3339(status.last_error_ms / 1000)) : Json()}};
}

}  // namespace leasehold::services

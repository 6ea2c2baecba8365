#include "control/events/consumer.h"

#include <nlohmann/json.hpp>

#include "control/log/log.h"

namespace leasehold::events {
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

Consumer::Consumer(Core& core, NotifyConfig config, std::unique_ptr<Sink> sink,
                   const Cursor& cursor)
    : core_(core),
      config_(std::move(config)),
      sink_(std::move(sink)),
      feed_(core.store, core.clock, config_.events, cursor),
      saved_(cursor),
      shown_(cursor) {}

std::chrono::milliseconds Consumer::step(const std::stop_token& stop) {
  std::chrono::milliseconds rest = 0ms;
  try {
    deliver(stop);
  } catch (const std::exception& failure) {
    if (!stop.stop_requested()) rest = note_failure(failure.what());
  }
  if (core_.clock.now() != saved_at_ && !core_.committer.is_disk_full()) save();
  return rest;
}

void Consumer::run(const std::stop_token& stop) {
  pthread_setname_np(pthread_self(), "notify");
  while (!stop.stop_requested()) {
    if (const std::chrono::milliseconds rest = step(stop); rest != 0ms) {
      rest_for(rest, stop);
    } else if (is_caught_up()) {
      core_.committer.await_event(cursor().seq, 200ms);
    }
  }
}

void Consumer::deliver(const std::stop_token& stop) {
  const std::span<const Json> events = feed_.peek(sink_->batch_limit());
  if (!events.empty()) sink_->deliver(events, stop);
  if (!events.empty() && events.front().at("type") == "gap") {
    log::warning(
        "consumer {} missed events that the journal no longer has, and now gets every "
        "address's state",
        config_.name);
  }
  feed_.take(events.size());
  const std::scoped_lock lock(mutex_);
  shown_ = cursor();
  if (std::exchange(failures_, 0) != 0) log::info("consumer {} takes events again", config_.name);
}

std::chrono::milliseconds Consumer::note_failure(const std::string& cause) {
  const std::scoped_lock lock(mutex_);
  if (failures_ == 0) log::warning("consumer {}: {}; its events wait", config_.name, cause);
  last_error_ = cause;
  last_error_ms_ = core_.clock.wall_ms();
  return std::min(first_rest * (1 << std::min(failures_++, 16U)), longest_rest);
}

void Consumer::save() {
  if (cursor() == saved_) return;
  saved_ = cursor();
  saved_at_ = core_.clock.now();
  Submission submission;
  put_cursor(submission, config_.name, saved_);
  core_.committer.submit(std::move(submission));
}

Json Consumer::status() const {
  const std::scoped_lock lock(mutex_);
  const Seq head = core_.store.head();
  const Seq seq = shown_.stream == core_.store.stream() ? std::min(shown_.seq, head) : 0;
  const char* const activity = shown_.states_from ? "resynchronising" : "ok";
  const bool has_failed = !last_error_.empty();
  return {{"name", config_.name},
          {"state", failures_ != 0 ? "failing" : activity},
          {"seq", seq},
          {"lag", head - seq},
          {"failures", failures_},
          {"last-error", has_failed ? Json(last_error_) : Json()},
          {"last-error-time", has_failed ? Json(api::to_rfc3339(last_error_ms_ / 1000)) : Json()}};
}

}  // namespace leasehold::events

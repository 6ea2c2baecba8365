#include "dataplane/runtime/heartbeat.h"

#include <mutex>

namespace leasehold {
namespace {

std::mutex heartbeats_mutex;
std::vector<Heartbeat*> heartbeats;

}  // namespace

Heartbeat::Heartbeat(std::string name) : name_(std::move(name)) {
  const std::scoped_lock lock(heartbeats_mutex);
  heartbeats.push_back(this);
}

Heartbeat::~Heartbeat() {
  const std::scoped_lock lock(heartbeats_mutex);
  std::erase(heartbeats, this);
}

LivenessCheck::LivenessCheck(std::string_view prefix) {
  const std::scoped_lock lock(heartbeats_mutex);
  for (const Heartbeat* heartbeat : heartbeats) {
    if (heartbeat->name_.starts_with(prefix)) beats_at_start_[heartbeat] = heartbeat->beats_.get();
  }
}

std::vector<std::string> LivenessCheck::silent() const {
  const std::scoped_lock lock(heartbeats_mutex);
  std::vector<std::string> names;
  for (const Heartbeat* heartbeat : heartbeats) {
    const auto start = beats_at_start_.find(heartbeat);
    if (start != beats_at_start_.end() && start->second == heartbeat->beats_.get())
      names.push_back(heartbeat->name_);
  }
  return names;
}

}  // namespace leasehold

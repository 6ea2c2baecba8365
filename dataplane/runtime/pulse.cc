#include "dataplane/runtime/pulse.h"

#include <mutex>

namespace leasehold {
namespace {

std::mutex pulses_mutex;
std::vector<Pulse*> pulses;

}  // namespace

Pulse::Pulse(std::string name) : name_(std::move(name)) {
  const std::scoped_lock lock(pulses_mutex);
  pulses.push_back(this);
}

Pulse::~Pulse() {
  const std::scoped_lock lock(pulses_mutex);
  std::erase(pulses, this);
}

RollCall::RollCall(std::string_view prefix) {
  const std::scoped_lock lock(pulses_mutex);
  for (const Pulse* pulse : pulses) {
    if (pulse->name_.starts_with(prefix)) beats_at_start_[pulse] = pulse->beats_.get();
  }
}

std::vector<std::string> RollCall::silent() const {
  const std::scoped_lock lock(pulses_mutex);
  std::vector<std::string> names;
  for (const Pulse* pulse : pulses) {
    const auto start = beats_at_start_.find(pulse);
    if (start != beats_at_start_.end() && start->second == pulse->beats_.get())
      names.push_back(pulse->name_);
  }
  return names;
}

}  // namespace leasehold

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

std::vector<std::string> Pulse::roll_call() {
  const std::scoped_lock lock(pulses_mutex);
  std::vector<std::string> silent;
  for (const Pulse* pulse : pulses) {
    if (!pulse->has_beaten_) silent.push_back(pulse->name_);
  }
  if (!silent.empty()) return silent;
  for (Pulse* pulse : pulses) pulse->has_beaten_ = false;
  return {};
}

}  // namespace leasehold

#include "control/log/warnings.h"

#include "control/log/log.h"

namespace leasehold {

void Warnings::raise(const std::string& topic, std::string text) {
  const std::scoped_lock lock(mutex_);
  std::string& current = by_topic_[topic];
  if (current == text) return;
  current = std::move(text);
  log::write(log::Level::warning, current);
}

bool Warnings::clear(const std::string& topic) {
  const std::scoped_lock lock(mutex_);
  return by_topic_.erase(topic) != 0;
}

std::vector<std::string> Warnings::all() const {
  const std::scoped_lock lock(mutex_);
  std::vector<std::string> texts;
  texts.reserve(by_topic_.size());
  for (const auto& [topic, text] : by_topic_) texts.push_back(text);
  return texts;
}

}  // namespace leasehold

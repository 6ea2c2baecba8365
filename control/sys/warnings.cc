#include "control/sys/warnings.h"

#include "control/sys/log.h"

namespace leasehold::sys {

std::vector<std::string> Warnings::all() const {
  const std::scoped_lock lock(mutex_);
  std::vector<std::string> texts;
  texts.reserve(texts_.size());
  for (const auto& [key, text] : texts_) texts.push_back(text);
  return texts;
}

void Warning::raise(std::string text) {
  const std::scoped_lock lock(warnings_.mutex_);
  std::string& current = warnings_.texts_[key_];
  if (current == text) return;
  current = std::move(text);
  log::write(log::Level::warning, current);
}

bool Warning::clear() {
  const std::scoped_lock lock(warnings_.mutex_);
  return warnings_.texts_.erase(key_) != 0;
}

void Warning::set(std::string text) {
  if (text.empty()) {
    clear();
  } else {
    raise(std::move(text));
  }
}

}  // namespace leasehold::sys

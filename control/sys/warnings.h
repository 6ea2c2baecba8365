#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

namespace leasehold::sys {

class Warning;

// What is wrong right now. `status` shows these, and each is logged when it changes.
class Warnings {
 public:
  // In the order of their topics.
  std::vector<std::string> all() const;

 private:
  friend class Warning;

  mutable std::mutex mutex_;
  std::map<std::pair<std::string, const Warning*>, std::string> texts_;
};

// One thing that may be wrong. It goes with its owner, so no warning outlives what it is about.
// Any thread may use it.
class Warning {
 public:
  Warning(Warnings& warnings, std::string topic)
      : warnings_(warnings), key_(std::move(topic), this) {}
  Warning(const Warning&) = delete;
  Warning& operator=(const Warning&) = delete;
  ~Warning() { clear(); }

  void raise(std::string text);
  // True if it was raised.
  bool clear();
  // An empty text clears it.
  void set(std::string text);

 private:
  Warnings& warnings_;
  const std::pair<std::string, const Warning*> key_;
};

}  // namespace leasehold::sys

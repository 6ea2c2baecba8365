#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

namespace leasehold {

// What is wrong right now, by topic. `status` shows these, and each is logged when it changes.
class Warnings {
 public:
  void raise(const std::string& topic, std::string text);
  // True if there was one.
  bool clear(const std::string& topic);
  std::vector<std::string> all() const;

 private:
  mutable std::mutex mutex_;
  std::map<std::string, std::string> by_topic_;
};

}  // namespace leasehold

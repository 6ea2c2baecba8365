#pragma once

#include <atomic>
#include <string>
#include <vector>

namespace leasehold {

// A loop's sign of life. For as long as the object lives, roll_call() expects it to beat.
class Pulse {
 public:
  explicit Pulse(std::string name);
  Pulse(const Pulse&) = delete;
  ~Pulse();

  void beat() { has_beaten_.store(true, std::memory_order_relaxed); }

  // The names of those that have not beaten in this round. If there is none, the next round begins.
  static std::vector<std::string> roll_call();

 private:
  std::string name_;
  std::atomic<bool> has_beaten_{false};
};

}  // namespace leasehold

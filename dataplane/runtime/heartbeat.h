#pragma once

#include <map>
#include <string>
#include <vector>

#include "dataplane/leases/counter.h"

namespace leasehold {

// A loop's sign of life. For as long as the object lives, each LivenessCheck expects it to beat.
class Heartbeat {
 public:
  explicit Heartbeat(std::string name);
  Heartbeat(const Heartbeat&) = delete;
  ~Heartbeat();

  void beat() { ++beats_; }

 private:
  friend class LivenessCheck;

  std::string name_;
  Counter beats_;
};

// Of the heartbeats whose names begin with `prefix`. Several can go on at once.
class LivenessCheck {
 public:
  explicit LivenessCheck(std::string_view prefix = "");

  // The names of those that have not beaten since it was made.
  std::vector<std::string> silent() const;

 private:
  std::map<const Heartbeat*, uint64_t> beats_at_start_;
};

}  // namespace leasehold

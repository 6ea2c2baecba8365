#pragma once

#include <map>
#include <string>
#include <vector>

#include "dataplane/leases/counter.h"

namespace leasehold {

// A loop's sign of life. For as long as the object lives, each RollCall expects it to beat.
class Pulse {
 public:
  explicit Pulse(std::string name);
  Pulse(const Pulse&) = delete;
  ~Pulse();

  void beat() { ++beats_; }

 private:
  friend class RollCall;

  std::string name_;
  Counter beats_;
};

// Of the pulses whose names begin with `prefix`. Several can go on at once.
class RollCall {
 public:
  explicit RollCall(std::string_view prefix = "");

  // The names of those that have not beaten since it was made.
  std::vector<std::string> silent() const;

 private:
  std::map<const Pulse*, uint64_t> beats_at_start_;
};

}  // namespace leasehold

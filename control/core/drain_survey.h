#pragma once

#include <map>

#include "control/core/publisher.h"

namespace leasehold {

// The draining leases, counted by subnet. Reading them all takes a while, so the answer is kept
// for as long as the snapshot and their number stay the same.
class DrainSurvey {
 public:
  struct Tally {
    size_t leases = 0;
    Range extent;
    Seconds until = 0;
    bool retired = false;
  };
  using BySubnet = std::map<Prefix, Tally>;  // those in no subnet are under the default Prefix

  DrainSurvey(const Store& store, const Crew& crew, const Publisher& publisher)
      : store_(store), crew_(crew), publisher_(publisher) {}

  BySubnet take();

 private:
  const Store& store_;
  const Crew& crew_;
  const Publisher& publisher_;
  std::mutex mutex_;
  uint64_t serial_ = 0;
  uint64_t count_ = 0;
  BySubnet found_;
};

}  // namespace leasehold

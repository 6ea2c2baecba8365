#pragma once

#include <functional>

#include "control/neighbours/observation.h"
#include "dataplane/snapshot/host_index.h"

namespace leasehold {

// Warns of the new reservations whose addresses another machine has lately been seen to use.
class Occupants {
 public:
  using Find = std::function<std::optional<Observation>(Address)>;

  Occupants(const Find& find, const HostIndex& before, const Clock& clock, Seconds forget_after)
      : find_(find), before_(before), clock_(clock), forget_after_(forget_after) {}

  void check(const Host& host, Address address);
  void add_warnings_to(std::vector<std::string>& warnings) const;

 private:
  static constexpr size_t most_named = 20;

  const Find& find_;
  const HostIndex& before_;
  const Clock& clock_;
  Seconds forget_after_;
  size_t count_ = 0;
  std::vector<std::string> warnings_;
};

}  // namespace leasehold

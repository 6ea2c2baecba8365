#pragma once

#include <functional>

#include "control/server/neighbours/observation.h"
#include "dataplane/snapshot/snapshot.h"

namespace leasehold::server {

// Checks new reservations against who uses their addresses. It refuses the server's own and a
// relay's, and warns of one that another machine has lately been seen to use.
class ReservationConflicts {
 public:
  using Find = std::function<std::optional<Observation>(Address)>;

  ReservationConflicts(const Find& find, const HostIndex& before, const Topology& topology,
                       const Clock& clock, Seconds forget_after)
      : find_(find),
        before_(before),
        topology_(topology),
        clock_(clock),
        forget_after_(forget_after) {}

  void check(const Host& host, Address address);
  // Throws ChangeRejected.
  void finish(std::vector<std::string>& warnings) const;

 private:
  static constexpr size_t most_named = 20;

  const Find& find_;
  const HostIndex& before_;
  const Topology& topology_;
  const Clock& clock_;
  Seconds forget_after_;
  size_t count_ = 0;
  std::vector<std::string> warnings_;
  std::vector<std::string> errors_;
};

}  // namespace leasehold::server

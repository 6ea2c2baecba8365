#pragma once

#include <chrono>
#include <optional>
#include <span>
#include <vector>

#include "control/neighbours/observation.h"
#include "control/neighbours/prober.h"

namespace leasehold {

// Keeps the addresses that are in use without a lease, and probes them. It has no socket and no
// thread: one thread calls step(), and any thread the rest.
class Watch {
 public:
  // Null for none. Once this returns, the former prober is no longer in use.
  void set_prober(Prober* prober);

  // In traffic that anybody could have forged.
  void seen(Address address, Mac mac);
  // To a probe; the MAC is none behind a relay. With no probe under way it counts as seen().
  void answered(Address address, Mac mac);

  // Takes the workers' reports and sends the probes that are due. Returns how long it may rest.
  std::chrono::microseconds step();

  // In order of address.
  std::vector<Observation> observations() const;
  std::optional<Observation> find(Address address) const;
  // Drops these observations, each with a `forgotten` event, and returns once that is stored.
  // The workers' marks are the caller's to lift, with a TakeBack order.
  void forget(std::span<const Address> addresses);
};

}  // namespace leasehold

#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "control/server/neighbours/observation.h"
#include "control/server/neighbours/probes.h"
#include "dataplane/leases/neighbour_messages.h"

namespace leasehold::server {

class Reclaimer;
class ServerControl;
class WorkerPool;

struct NeighbourOptions {
  // A clock that nobody sets; by default the system's steady one.
  std::function<std::chrono::milliseconds()> steady_time;
  size_t max_observations = 250'000;
};

// Keeps the addresses that are in use without a lease, and probes them. It has no socket and no
// thread: one thread calls step(), and any thread the rest.
class NeighbourMonitor {
 public:
  struct Counts {
    size_t observations = 0;
    size_t conflicts = 0;
  };

  // Reads the stored observations.
  NeighbourMonitor(ServerControl& server, WorkerPool& workers, Reclaimer& reclaimer,
                   NeighbourOptions options);
  ~NeighbourMonitor();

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
  // Those and the relays, as a link's owner is to mark them in its table.
  std::vector<NeighbourUpdate> marks() const;
  // A relay is found too, though it is none of those.
  std::optional<Observation> find(Address address) const;
  // One that has been heard; none if there is none.
  Address relay_within(Range range) const;
  // Whether the client of this draining lease has since asked for any address.
  bool has_started_over(Address leased) const;
  // Waits for the result, and tells nobody else. An answer from `asker` does not count.
  ProbeResult probe(Address address, Mac asker) const;
  Counts counts() const;
  // Drops these relays and observations, the latter each with a `forgotten` event, and returns once
  // that is stored.
  // The workers' marks are the caller's to lift, with an EndLeases command.
  void forget(std::span<const Address> addresses);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace leasehold::server

#pragma once

#include "control/server/neighbours/dedup_cache.h"
#include "control/server/neighbours/observations.h"
#include "control/server/neighbours/probes.h"
#include "control/server/neighbours/reclaimer.h"
#include "control/server/neighbours/relays.h"
#include "control/server/server_control.h"

namespace leasehold::server {

// What the NeighbourMonitor makes of observations, reports and silence. It is for one thread at a
// time.
class ConflictResolver {
 public:
  ConflictResolver(ServerControl& server, WorkerPool& workers, Reclaimer& reclaimer,
                   size_t capacity)
      : server_(server),
        workers_(workers),
        reclaimer_(reclaimer),
        observations_(server.store(), capacity),
        relays_(server.store()) {}

  // Returns how long it may rest.
  Instant step(Instant instant, std::span<const NeighbourUpdate> heard, Prober* prober);
  void forget(std::span<const Address> addresses);
  const Observations& observations() const { return observations_; }
  const Relays& relays() const { return relays_; }
  bool has_started_over(Address leased) const { return started_over_.contains(leased); }

  // For NeighbourMonitor::probe(). A result is there from some later step on.
  void begin_probe(Address address, Mac asker);
  const std::optional<ProbeResult>& result_of_probe() const { return explained_.result; }

 private:
  const Topology& topology() const { return *published_->snapshot.topology; }
  bool is_watched(Address address) const;
  bool tell_owner(const NeighbourUpdate& update);

  void hear(const NeighbourUpdate& update);
  void hear_in_passing(const NeighbourUpdate& update);
  bool hear_holder(const NeighbourUpdate& update);
  void hear_for_explain(const NeighbourUpdate& update);
  bool settles_probe(const NeighbourUpdate& answer) const;
  void take(const NeighbourReport& report);
  void probe_holder(const NeighbourReport& report);
  void note_unsent(Address address);
  void record(const NeighbourReport& report, Observation::Source source);
  bool make_room(Mac mac, bool proven);
  void log_conflict(const NeighbourReport& report);
  void explain(const NeighbourReport& report);
  void drop(Address address, NeighbourUpdate::Kind why);

  void start_ageing_probes();
  void start_reclaimers_probes();
  void conclude(const Probes::Unanswered& probe);
  bool is_stale(Address address) const;
  void write();

  ServerControl& server_;
  WorkerPool& workers_;
  Reclaimer& reclaimer_;
  Observations observations_;
  Relays relays_;
  Probes probes_;
  // For `explain`: the workers have the say.
  std::set<Address> started_over_;
  struct {
    Address address;
    Mac asker;
    std::optional<ProbeResult> result;
  } explained_;
  DedupCache repeats_;
  TokenBucket questions_{20'000, 2048};  // to workers, about what was heard in passing
  TokenBucket writes_{1000, 1000};
  TokenBucket commits_{10, 50};
  Seconds next_conflict_line_ = 0;
  Seconds next_unsent_line_ = 0;

  // Of the step under way.
  std::shared_ptr<const PublishedSnapshot> published_;
  Prober* prober_ = nullptr;
  Instant instant_{};
  Seconds now_ = 0;
  Seconds forget_after_ = 0;
};

}  // namespace leasehold::server

#pragma once

#include "control/core/core.h"
#include "control/neighbours/observations.h"
#include "control/neighbours/probes.h"
#include "control/neighbours/relays.h"
#include "control/neighbours/repeats.h"

namespace leasehold {

// What the Watch makes of sightings, reports and silence. It is for one thread at a time.
class Inquiry {
 public:
  Inquiry(Core& core, size_t capacity)
      : core_(core), observations_(core.store, capacity), relays_(core.store) {}

  // Returns how long it may rest.
  Instant step(Instant instant, std::span<const Notice> heard, Prober* prober);
  void forget(std::span<const Address> addresses);
  const Observations& observations() const { return observations_; }
  const Relays& relays() const { return relays_; }
  bool has_started_over(Address leased) const { return started_over_.contains(leased); }

  // For Watch::probe(). A result is there from some later step on.
  void begin_probe(Address address, Mac asker);
  const std::optional<ProbeResult>& result_of_probe() const { return explained_.result; }

 private:
  const Topology& topology() const { return *edition_->snapshot.topology; }
  bool is_watched(Address address) const;
  bool tell_owner(const Notice& notice);

  void hear(const Notice& notice);
  void hear_in_passing(const Notice& notice);
  bool hear_holder(const Notice& notice);
  void hear_for_explain(const Notice& notice);
  bool settles_probe(const Notice& answer) const;
  void take(const Report& report);
  void probe_holder(const Report& report);
  void note_unsent(Address address);
  void record(const Report& report, Observation::Source source);
  bool make_room(Mac mac, bool proven);
  void log_conflict(const Report& report);
  void explain(const Report& report);
  void drop(Address address, Notice::Kind why);

  void start_janitors_probes();
  void start_reclaimers_probes();
  void conclude(const Probes::Unanswered& probe);
  bool is_stale(Address address) const;
  void write();

  Core& core_;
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
  Repeats repeats_;
  Budget questions_{20'000, 2048};  // to workers, about what was heard in passing
  Budget writes_{1000, 1000};
  Budget commits_{10, 50};
  Seconds next_conflict_line_ = 0;
  Seconds next_unsent_line_ = 0;

  // Of the step under way.
  std::shared_ptr<const Edition> edition_;
  Prober* prober_ = nullptr;
  Instant instant_{};
  Seconds now_ = 0;
  Seconds forget_after_ = 0;
};

}  // namespace leasehold

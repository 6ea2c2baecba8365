#include "control/server/neighbours/conflict_resolver.h"

#include "control/server/neighbours/stored_ports.h"
#include "control/sys/log.h"

namespace leasehold::server {
namespace {

using namespace std::chrono_literals;
using Purpose = Probes::Purpose;
using Source = Observation::Source;

constexpr Seconds repeat_interval = 10;  // between two questions about one observation
constexpr Seconds retry_interval = 30;   // after a probe for ageing that settled nothing
constexpr Seconds conflict_line_interval = 60;
constexpr Seconds unsent_line_interval = 3600;
constexpr size_t max_started_over = 65'536;
constexpr size_t max_sweep = 512;  // in one step

Source source_of(NeighbourUpdate::Kind cause) {
  if (cause == NeighbourUpdate::Kind::answered) return Source::probe;
  return cause == NeighbourUpdate::Kind::informed ? Source::inform : Source::traffic;
}

}  // namespace

Instant ConflictResolver::step(Instant instant, std::span<const NeighbourUpdate> heard,
                               Prober* prober) {
  published_ = server_.published();
  if (!published_) return 100ms;
  prober_ = prober;
  instant_ = instant;
  now_ = server_.clock().now();
  forget_after_ = server_.config()->observe.forget_after;

  workers_.take_reports([&](const NeighbourReport& report) { take(report); });
  for (const NeighbourUpdate& update : heard) hear(update);
  if (explained_.address && !explained_.result)
    probes_.start(explained_.address, Purpose::explain, instant);
  relays_.forget_stale(now_);
  start_ageing_probes();
  start_reclaimers_probes();
  const auto send = [&](Address to) {
    return prober != nullptr ? prober->send(to, topology()) : Sending::failed;
  };
  for (const Probes::Unanswered& probe : probes_.advance(instant, send)) conclude(probe);
  write();

  published_.reset();
  const Instant longest = observations_.has_unwritten() || relays_.has_unwritten() ? 100ms : 500ms;
  return std::clamp<Instant>(probes_.next_due() - instant, 20ms, longest);
}

bool ConflictResolver::is_watched(Address address) const {
  const Subnet* subnet = topology().subnet_at(address);
  return subnet != nullptr && !subnet->retired && subnet->range.contains(address) &&
         !topology().is_own(address);
}

bool ConflictResolver::tell_owner(const NeighbourUpdate& update) {
  return workers_.notify(topology().subnet_or_stray(update.address).link->owner, update);
}

void ConflictResolver::hear(const NeighbourUpdate& update) {
  if (update.mac.is_multicast()) return;
  hear_for_explain(update);
  if (!is_watched(update.address)) return;
  reclaimer_.start_count_again(update.address);
  if (hear_holder(update)) return;
  if (update.kind != NeighbourUpdate::Kind::answered) return hear_in_passing(update);
  if (!settles_probe(update))
    return hear_in_passing({update.address, update.mac, NeighbourUpdate::Kind::seen});
  probes_.cancel(update.address);
  tell_owner(update);
}

// Any sign of life counts, but that of the machine which wants the address: it may have it set by
// hand. Returns whether the address is being probed for that.
bool ConflictResolver::hear_holder(const NeighbourUpdate& update) {
  if (probes_.purpose_of(update.address) != Purpose::holder) return false;
  const Probes::Requester asker = probes_.asker_of(update.address);
  if (update.mac && update.mac == asker.mac) return true;
  probes_.cancel(update.address);
  conclude({update.address, Purpose::holder, false, asker});
  return true;
}

void ConflictResolver::begin_probe(Address address, Mac asker) { explained_ = {address, asker}; }

void ConflictResolver::hear_for_explain(const NeighbourUpdate& update) {
  if (update.address != explained_.address || update.kind != NeighbourUpdate::Kind::answered ||
      explained_.result || (update.mac && update.mac == explained_.asker))
    return;
  explained_.result = {ProbeResult::Kind::answered, update.mac};
}

// In a conflict the lease's holder answers too, but ageing asks after the other machine.
bool ConflictResolver::settles_probe(const NeighbourUpdate& answer) const {
  const std::optional<Purpose> purpose = probes_.purpose_of(answer.address);
  if (purpose != Purpose::ageing) return purpose && purpose != Purpose::explain;
  const Observation* known = observations_.find(answer.address);
  return known == nullptr || !known->conflict_with || !answer.mac || answer.mac == known->mac;
}

void ConflictResolver::hear_in_passing(const NeighbourUpdate& update) {
  const Observation* known = observations_.find(update.address);
  if (known == nullptr && observations_.has_too_many(update.mac)) return;
  if (known != nullptr && known->mac == update.mac && known->last_seen != now_) {
    observations_.record(
        {update.address, update.mac, now_, now_, source_of(update.kind), known->conflict_with});
  }
  if (repeats_.contains(update.address, update.mac, now_)) return;
  if (questions_.spend(instant_) && tell_owner(update))
    repeats_.add(update.address, update.mac, now_ + repeat_interval);
}

void ConflictResolver::take(const NeighbourReport& report) {
  switch (report.kind) {
    case NeighbourReport::Kind::unexplained:
    case NeighbourReport::Kind::conflict: return record(report, source_of(report.cause));
    case NeighbourReport::Kind::explained: return explain(report);
    case NeighbourReport::Kind::informed:
      return hear({report.address, report.mac, NeighbourUpdate::Kind::informed});
    case NeighbourReport::Kind::declined:
      record(report, Source::decline);
      return probes_.start(report.address, Purpose::decline, instant_);
    case NeighbourReport::Kind::wants_probe:
      if (prober_ == nullptr) return conclude({report.address, Purpose::client, false});
      return probes_.start(report.address, Purpose::client, instant_);
    case NeighbourReport::Kind::wants_holder_probe: return probe_holder(report);
    case NeighbourReport::Kind::wants_relay_data:
      tell_owner(relay_data_of(server_.store(), topology().relay_patterns, report.address));
      return;
    case NeighbourReport::Kind::relay:
      if (!is_watched(report.address)) return;
      relays_.record(report.address, now_);
      tell_owner({report.address, {}, NeighbourUpdate::Kind::relay});
      return;
    case NeighbourReport::Kind::started_over:
      if (started_over_.size() == max_started_over) started_over_.clear();
      started_over_.insert(report.address);
      return;
    case NeighbourReport::Kind::goes_on: started_over_.erase(report.address); return;
  }
}

void ConflictResolver::probe_holder(const NeighbourReport& report) {
  const Probes::Requester asker{report.mac, report.question};
  if (prober_ == nullptr || !is_at_holders_port(server_.store(), report))
    return conclude({report.address, Purpose::holder, false, asker});
  probes_.start(report.address, Purpose::holder, instant_, asker);
}

void ConflictResolver::note_unsent(Address address) {
  if (now_ < next_unsent_line_ || prober_ == nullptr) return;
  next_unsent_line_ = now_ + unsent_line_interval;
  log::warning(
      "a probe of {} could not be sent, so it is offered without a probe; give the server a route "
      "to that address through a router",
      to_string(address));
}

void ConflictResolver::record(const NeighbourReport& report, Source source) {
  const bool is_admitted =
      is_watched(report.address) && (observations_.find(report.address) != nullptr ||
                                     make_room(report.mac, source == Source::probe));
  if (!is_admitted) return drop(report.address, NeighbourUpdate::Kind::dropped);
  const Mac holder = report.kind == NeighbourReport::Kind::conflict ? report.holder : Mac();
  const bool is_news =
      observations_.record({report.address, report.mac, now_, now_, source, holder});
  if (is_news && holder) log_conflict(report);
}

bool ConflictResolver::make_room(Mac mac, bool proven) {
  if (!proven && observations_.has_too_many(mac)) return false;
  if (!observations_.is_full()) return true;
  const std::optional<Address> evicted = observations_.least_credible(proven);
  if (evicted) drop(*evicted, NeighbourUpdate::Kind::dropped);
  return evicted.has_value();
}

void ConflictResolver::log_conflict(const NeighbourReport& report) {
  if (now_ < next_conflict_line_) return;
  next_conflict_line_ = now_ + conflict_line_interval;
  log::warning("{} is leased to {}, but {} uses it; leasectl observed lists every conflict",
               to_string(report.address), to_string(report.holder), to_string(report.mac));
}

// That the holder is there does not end a conflict.
void ConflictResolver::explain(const NeighbourReport& report) {
  const Observation* known = observations_.find(report.address);
  if (known == nullptr || (known->conflict_with && report.mac && report.mac != known->mac)) return;
  observations_.erase(report.address);
}

void ConflictResolver::drop(Address address, NeighbourUpdate::Kind why) {
  tell_owner({address, {}, why});
  observations_.erase(address);
  repeats_.remove(address);
}

void ConflictResolver::forget(std::span<const Address> addresses) {
  WriteBatch batch;
  observations_.erase_now(addresses, batch);
  for (const Address address : addresses) {
    relays_.erase(address, batch);
    repeats_.remove(address);
  }
  server_.submit(std::move(batch));
}

void ConflictResolver::start_ageing_probes() {
  if (forget_after_ >= now_) return;
  const Seconds stale = now_ - forget_after_;
  for (size_t swept = 0; swept < max_sweep && probes_.has_room(Purpose::ageing); ++swept) {
    const std::optional<Address> address = observations_.unseen_since(stale);
    if (!address) return;
    observations_.postpone(*address, stale + retry_interval);
    if (is_watched(*address)) {
      probes_.start(*address, Purpose::ageing, instant_);
    } else {
      drop(*address, NeighbourUpdate::Kind::dropped);
    }
  }
}

void ConflictResolver::start_reclaimers_probes() {
  while (probes_.has_room(Purpose::reclaim)) {
    const std::optional<Address> address = reclaimer_.next_to_probe();
    if (!address) return;
    probes_.start(*address, Purpose::reclaim, instant_);
  }
}

void ConflictResolver::conclude(const Probes::Unanswered& probe) {
  const auto [address, purpose, is_silent, asker] = probe;
  if (address == explained_.address && !explained_.result &&
      (is_silent || purpose != Purpose::holder))
    explained_.result = {is_silent ? ProbeResult::Kind::silent : ProbeResult::Kind::unsent};
  switch (purpose) {
    case Purpose::holder:
      tell_owner({.address = address,
                  .kind = is_silent ? NeighbourUpdate::Kind::holder_gone
                                    : NeighbourUpdate::Kind::holder_stays,
                  .question = asker.question});
      return;
    case Purpose::client:
      if (is_silent) return drop(address, NeighbourUpdate::Kind::silent);
      tell_owner({address, {}, NeighbourUpdate::Kind::silent});  // better unprobed than locked out
      return note_unsent(address);
    case Purpose::ageing:
      if (is_silent && is_stale(address)) drop(address, NeighbourUpdate::Kind::silent);
      return;
    case Purpose::reclaim:
      if (is_silent) return reclaimer_.note_silence(address);
      return reclaimer_.start_count_again(address);
    case Purpose::decline:  // the client's word stands until the observation ages
    case Purpose::explain: return;
  }
}

bool ConflictResolver::is_stale(Address address) const {
  const Observation* known = observations_.find(address);
  return known != nullptr && after(known->last_seen, forget_after_) <= now_;
}

// While the disk is full, what is unwritten waits here, where it is bounded.
void ConflictResolver::write() {
  if (!(observations_.has_unwritten() || relays_.has_unwritten()) || server_.is_disk_full()) return;
  if (!commits_.spend(instant_)) return;
  WriteBatch batch;
  observations_.write_some(batch, writes_, instant_);
  relays_.write_some(batch, writes_, instant_);
  if (!batch.documents.empty()) server_.submit(std::move(batch));
}

}  // namespace leasehold::server

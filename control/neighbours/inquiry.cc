#include "control/neighbours/inquiry.h"

#include "control/log/log.h"
#include "control/neighbours/stored_ports.h"

namespace leasehold {
namespace {

using namespace std::chrono_literals;
using Purpose = Probes::Purpose;
using Source = Observation::Source;

constexpr Seconds repeat_interval = 10;  // between two questions about one sighting
constexpr Seconds retry_interval = 30;   // after a probe of the janitor's that settled nothing
constexpr Seconds conflict_line_interval = 60;
constexpr Seconds unsent_line_interval = 3600;
constexpr size_t max_started_over = 65'536;
constexpr size_t max_sweep = 512;  // in one step

Source source_of(Notice::Kind cause) {
  if (cause == Notice::Kind::answered) return Source::probe;
  return cause == Notice::Kind::informed ? Source::inform : Source::traffic;
}

}  // namespace

Instant Inquiry::step(Instant instant, std::span<const Notice> heard, Prober* prober) {
  edition_ = core_.publisher.current();
  if (!edition_) return 100ms;
  prober_ = prober;
  instant_ = instant;
  now_ = core_.clock.now();
  forget_after_ = core_.configurator.config()->observe.forget_after;

  core_.crew.take_reports([&](const Report& report) { take(report); });
  for (const Notice& notice : heard) hear(notice);
  if (explained_.address && !explained_.result)
    probes_.start(explained_.address, Purpose::explain, instant);
  relays_.forget_stale(now_);
  start_janitors_probes();
  start_reclaimers_probes();
  const auto send = [&](Address to) {
    return prober != nullptr ? prober->send(to, topology()) : Sending::failed;
  };
  for (const Probes::Unanswered& probe : probes_.advance(instant, send)) conclude(probe);
  write();

  edition_.reset();
  const Instant longest = observations_.has_unwritten() || relays_.has_unwritten() ? 100ms : 500ms;
  return std::clamp<Instant>(probes_.next_due() - instant, 20ms, longest);
}

bool Inquiry::is_watched(Address address) const {
  const Subnet* subnet = topology().subnet_at(address);
  return subnet != nullptr && !subnet->retired && subnet->range.contains(address) &&
         !topology().is_own(address);
}

bool Inquiry::tell_owner(const Notice& notice) {
  return core_.crew.notify(topology().subnet_or_stray(notice.address).link->owner, notice);
}

void Inquiry::hear(const Notice& notice) {
  if (notice.mac.is_multicast()) return;
  hear_for_explain(notice);
  if (!is_watched(notice.address)) return;
  core_.reclaimer.start_count_again(notice.address);
  if (hear_holder(notice)) return;
  if (notice.kind != Notice::Kind::answered) return hear_in_passing(notice);
  if (!settles_probe(notice))
    return hear_in_passing({notice.address, notice.mac, Notice::Kind::seen});
  probes_.cancel(notice.address);
  tell_owner(notice);
}

// Any sign of life counts, but that of the machine which wants the address: it may have it set by
// hand. Returns whether the address is being probed for that.
bool Inquiry::hear_holder(const Notice& notice) {
  if (probes_.purpose_of(notice.address) != Purpose::holder) return false;
  const Probes::Asker asker = probes_.asker_of(notice.address);
  if (notice.mac && notice.mac == asker.mac) return true;
  probes_.cancel(notice.address);
  conclude({notice.address, Purpose::holder, false, asker});
  return true;
}

void Inquiry::begin_probe(Address address, Mac asker) { explained_ = {address, asker}; }

void Inquiry::hear_for_explain(const Notice& notice) {
  if (notice.address != explained_.address || notice.kind != Notice::Kind::answered ||
      explained_.result || (notice.mac && notice.mac == explained_.asker))
    return;
  explained_.result = {ProbeResult::Kind::answered, notice.mac};
}

// In a conflict the lease's holder answers too, but the janitor asks after the other machine.
bool Inquiry::settles_probe(const Notice& answer) const {
  const std::optional<Purpose> purpose = probes_.purpose_of(answer.address);
  if (purpose != Purpose::janitor) return purpose && purpose != Purpose::explain;
  const Observation* known = observations_.find(answer.address);
  return known == nullptr || !known->conflict_with || !answer.mac || answer.mac == known->mac;
}

void Inquiry::hear_in_passing(const Notice& notice) {
  const Observation* known = observations_.find(notice.address);
  if (known == nullptr && observations_.has_too_many(notice.mac)) return;
  if (known != nullptr && known->mac == notice.mac && known->last_seen != now_) {
    observations_.record(
        {notice.address, notice.mac, now_, now_, source_of(notice.kind), known->conflict_with});
  }
  if (repeats_.contains(notice.address, notice.mac, now_)) return;
  if (questions_.spend(instant_) && tell_owner(notice))
    repeats_.add(notice.address, notice.mac, now_ + repeat_interval);
}

void Inquiry::take(const Report& report) {
  switch (report.kind) {
    case Report::Kind::unexplained:
    case Report::Kind::conflict: return record(report, source_of(report.cause));
    case Report::Kind::explained: return explain(report);
    case Report::Kind::informed: return hear({report.address, report.mac, Notice::Kind::informed});
    case Report::Kind::declined:
      record(report, Source::decline);
      return probes_.start(report.address, Purpose::decline, instant_);
    case Report::Kind::wants_probe:
      if (prober_ == nullptr) return conclude({report.address, Purpose::client, false});
      return probes_.start(report.address, Purpose::client, instant_);
    case Report::Kind::wants_holder_probe: return probe_holder(report);
    case Report::Kind::wants_relay_data:
      tell_owner(relay_data_of(core_.store, topology().relay_patterns, report.address));
      return;
    case Report::Kind::relay:
      if (!is_watched(report.address)) return;
      relays_.record(report.address, now_);
      tell_owner({report.address, {}, Notice::Kind::relay});
      return;
    case Report::Kind::started_over:
      if (started_over_.size() == max_started_over) started_over_.clear();
      started_over_.insert(report.address);
      return;
    case Report::Kind::goes_on: started_over_.erase(report.address); return;
  }
}

void Inquiry::probe_holder(const Report& report) {
  const Probes::Asker asker{report.mac, report.question};
  if (prober_ == nullptr || !is_at_holders_port(core_.store, report))
    return conclude({report.address, Purpose::holder, false, asker});
  probes_.start(report.address, Purpose::holder, instant_, asker);
}

void Inquiry::note_unsent(Address address) {
  if (now_ < next_unsent_line_ || prober_ == nullptr) return;
  next_unsent_line_ = now_ + unsent_line_interval;
  log::warning(
      "a probe of {} could not be sent, so it is offered unprobed; give this machine a route to it "
      "through a router",
      to_string(address));
}

void Inquiry::record(const Report& report, Source source) {
  const bool is_admitted =
      is_watched(report.address) && (observations_.find(report.address) != nullptr ||
                                     make_room(report.mac, source == Source::probe));
  if (!is_admitted) return drop(report.address, Notice::Kind::dropped);
  const Mac holder = report.kind == Report::Kind::conflict ? report.holder : Mac();
  const bool is_news =
      observations_.record({report.address, report.mac, now_, now_, source, holder});
  if (is_news && holder) log_conflict(report);
}

bool Inquiry::make_room(Mac mac, bool proven) {
  if (!proven && observations_.has_too_many(mac)) return false;
  if (!observations_.is_full()) return true;
  const std::optional<Address> evicted = observations_.least_credible(proven);
  if (evicted) drop(*evicted, Notice::Kind::dropped);
  return evicted.has_value();
}

void Inquiry::log_conflict(const Report& report) {
  if (now_ < next_conflict_line_) return;
  next_conflict_line_ = now_ + conflict_line_interval;
  log::warning("{} is leased to {}, but {} uses it; leasectl observed lists every conflict",
               to_string(report.address), to_string(report.holder), to_string(report.mac));
}

// That the holder is there does not end a conflict.
void Inquiry::explain(const Report& report) {
  const Observation* known = observations_.find(report.address);
  if (known == nullptr || (known->conflict_with && report.mac && report.mac != known->mac)) return;
  observations_.erase(report.address);
}

void Inquiry::drop(Address address, Notice::Kind why) {
  tell_owner({address, {}, why});
  observations_.erase(address);
  repeats_.remove(address);
}

void Inquiry::forget(std::span<const Address> addresses) {
  Submission submission;
  observations_.erase_now(addresses, submission);
  for (const Address address : addresses) {
    relays_.erase(address, submission);
    repeats_.remove(address);
  }
  core_.committer.submit(std::move(submission));
}

void Inquiry::start_janitors_probes() {
  if (forget_after_ >= now_) return;
  const Seconds stale = now_ - forget_after_;
  for (size_t swept = 0; swept < max_sweep && probes_.has_room(Purpose::janitor); ++swept) {
    const std::optional<Address> address = observations_.unseen_since(stale);
    if (!address) return;
    observations_.postpone(*address, stale + retry_interval);
    if (is_watched(*address)) {
      probes_.start(*address, Purpose::janitor, instant_);
    } else {
      drop(*address, Notice::Kind::dropped);
    }
  }
}

void Inquiry::start_reclaimers_probes() {
  while (probes_.has_room(Purpose::reclaim)) {
    const std::optional<Address> address = core_.reclaimer.next_to_probe();
    if (!address) return;
    probes_.start(*address, Purpose::reclaim, instant_);
  }
}

void Inquiry::conclude(const Probes::Unanswered& probe) {
  const auto [address, purpose, is_silent, asker] = probe;
  if (address == explained_.address && !explained_.result &&
      (is_silent || purpose != Purpose::holder))
    explained_.result = {is_silent ? ProbeResult::Kind::silent : ProbeResult::Kind::unsent};
  switch (purpose) {
    case Purpose::holder:
      tell_owner({.address = address,
                  .kind = is_silent ? Notice::Kind::holder_gone : Notice::Kind::holder_stays,
                  .question = asker.question});
      return;
    case Purpose::client:
      if (is_silent) return drop(address, Notice::Kind::silent);
      tell_owner({address, {}, Notice::Kind::silent});  // better unprobed than locked out
      return note_unsent(address);
    case Purpose::janitor:
      if (is_silent && is_stale(address)) drop(address, Notice::Kind::silent);
      return;
    case Purpose::reclaim:
      if (is_silent) return core_.reclaimer.note_silence(address);
      return core_.reclaimer.start_count_again(address);
    case Purpose::decline:  // the client's word stands until the janitor comes
    case Purpose::explain: return;
  }
}

bool Inquiry::is_stale(Address address) const {
  const Observation* known = observations_.find(address);
  return known != nullptr && after(known->last_seen, forget_after_) <= now_;
}

// While the disk is full, what is unwritten waits here, where it is bounded.
void Inquiry::write() {
  if (!(observations_.has_unwritten() || relays_.has_unwritten()) || core_.committer.is_disk_full())
    return;
  if (!commits_.spend(instant_)) return;
  Submission submission;
  observations_.write_some(submission, writes_, instant_);
  relays_.write_some(submission, writes_, instant_);
  if (!submission.documents.empty()) core_.committer.submit(std::move(submission));
}

}  // namespace leasehold

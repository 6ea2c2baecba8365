#include "tests/simulator/checker.h"

#include <fmt/core.h>

namespace leasehold::test {
namespace {

Claim claim_of(const ChangeHead& head) { return {head.mac, {head.address, head.prefix_length}}; }

// A lease is active only where the site gives it. One that it gives may make way for a reservation.
void check_state(const ChangeHead& lease, const Site& site) {
  const Claim claim = claim_of(lease);
  if (lease.state == State::active) {
    require(site.gives(claim.machine, claim.leased), 3, claim, "is active, and should drain");
  } else {
    require(site.may_displace(claim.machine, claim.leased), 3, claim, "lost its place for nothing");
  }
}

struct StoredEvent {
  ChangeHead head;
  Seconds told_end;
};

std::vector<StoredEvent> events_after(const Store& store, Seq last) {
  std::vector<StoredEvent> events;
  bool in_order = true;
  const bool retained = store.scan_events(last, [&](Seq seq, Stamp, Change change) {
    events.push_back({change.head(), told_end_of(change)});
    in_order &= seq == last + events.size();
    return true;
  });
  if (!retained || !in_order) throw Error(fmt::format("promise 4: a gap after event {}", last));
  return events;
}

}  // namespace

void require(bool kept, int promise, Claim claim, std::string_view breach) {
  if (kept) return;
  throw Error(fmt::format("promise {}: {} of {} {}", promise, to_string(claim.leased),
                          to_string(claim.machine), breach));
}

bool Checker::is_promised(Claim claim) const {
  const auto promise = promises_.find(claim);
  return promise != promises_.end() && promise->second.ends > time_.now();
}

void Checker::promised(Claim claim, Moment asked, Seconds lifetime) {
  // An ACK may be on its way while its lease is revoked.
  if (revoked_.contains(claim) && revoked_[claim] > asked.events) return;
  check_told(claim, asked, lifetime);
  const Seconds ends = after(asked.time, lifetime);
  if (ends <= time_.now()) return;
  for (const auto& [other, its_end] : inherited_) {
    require(
        other.machine == claim.machine || other.leased != claim.leased || its_end <= time_.now(), 1,
        other, "answers probes, and is promised to another machine");
  }
  for (const auto& [other, promise] : promises_) {
    const bool clashes =
        other.machine != claim.machine && range_of(other.leased).overlaps(range_of(claim.leased));
    require(!clashes || !is_promised(other), 1, other, "is promised to another machine");
  }
  Promise& promise = promises_.try_emplace(claim, Promise{ends, asked.version}).first->second;
  promise.ends = std::max(promise.ends, ends);
}

// Only a grant or a renewal, each with its event, tells a client more than it was last told.
void Checker::check_told(Claim claim, Moment asked, Seconds lifetime) {
  if (asked.starts != starts_) return;
  if (const auto last = told_.find(claim); last != told_.end()) {
    Seconds most = last->second.ends;
    for (size_t i = last->second.events; i < history_.size(); ++i) {
      const ChangeHead& event = history_[i];
      if (event.address == claim.leased.address &&
          (event.event == Event::granted || event.event == Event::renewed))
        most = std::max(most, told_ends_[i]);
    }
    require(after(asked.time, lifetime) <= most, 3, claim, "is told more than it last was");
  }
  told_[claim] = {after(time_.now(), lifetime), asked.events};
}

void Checker::refused(Claim claim) {
  require(!is_promised(claim) || was_told_to_move(claim), 3, claim, "is refused before its end");
  given_up(claim);
}

// A refusal does not wait for the disk, so there may be no event yet that explains it.
bool Checker::was_told_to_move(Claim claim) const {
  const auto first = versions_.lower_bound(promises_.at(claim).since_version);
  return std::any_of(first, versions_.end(), [&](const auto& numbered) {
    const auto& [site, removal] = numbered.second;
    return (removal == config::Removal::move || removal == config::Removal::revoke) &&
           site.may_displace(claim.machine, claim.leased);
  });
}

// A host gets its reserved address unprobed: the operator has said whose it is.
void Checker::proposed(const Site& site, config::Removal removal) {
  versions_[version_ + 1] = {site, removal};
  std::erase_if(inherited_,
                [&](const auto& each) { return site.reserves(each.first.leased.address); });
}

void Checker::in_force(uint32_t version) {
  if (version < version_) throw Error("promise 3: a version that was in force is lost");
  version_ = version;
  versions_.erase(version + 1);
}

void Checker::check(const Store& store, Seconds lease_now) {
  if (store.head() != history_.size()) {
    for (const auto& [event, told_end] : events_after(store, history_.size())) {
      told_ends_.push_back(after(time_.now(), remaining(lease_now, told_end)));
      follow(history_.emplace_back(event));
    }
  }
  for (const auto& [claim, promise] : promises_) {
    if (promise.ends <= time_.now()) continue;
    const auto lease = open_.find(claim.leased.address);
    require(lease != open_.end() && lease->second.mac == claim.machine &&
                remaining(lease_now, lease->second.ends) >= promise.ends - time_.now(),
            2, claim, "is acknowledged, and not stored to its end");
  }
}

void Checker::follow(const ChangeHead& event) {
  if (event.state == State::none) return;
  const Claim claim = claim_of(event);
  const auto lease = open_.find(event.address);
  if (event.event == Event::granted || event.event == Event::forgotten) {
    require(lease == open_.end(), 4, claim, "follows a lease that had no end event");
  } else {
    require(lease != open_.end() && lease->second.mac == event.mac, 4, claim,
            "has an event but is no lease");
  }
  if (!event.is_lease()) return follow_end(event);
  check_state(event, versions_.at(event.config_version).site);
  open_[event.address] = event;
}

void Checker::follow_end(const ChangeHead& event) {
  const Claim claim = claim_of(event);
  const Version& version = versions_.at(event.config_version);
  if (event.event == Event::revoked && version.removal == config::Removal::revoke) {
    check_state(event, version.site);
    given_up(claim);
    revoked_[claim] = history_.size();
  }
  require(!is_promised(claim), 3, claim, fmt::format("is {} early", to_string(event.event)));
  open_.erase(event.address);
}

void Checker::check_recovery(const Store& store) {
  ++starts_;
  told_.clear();
  const std::vector<StoredEvent> events = events_after(store, 0);
  const auto is_same = [](const ChangeHead& one, const ChangeHead& other) {
    return std::memcmp(&one, &other, sizeof(ChangeHead)) == 0;
  };
  const auto lost = std::ranges::mismatch(history_, events, is_same, {}, &StoredEvent::head).in1;
  if (lost == history_.end()) return;
  throw Error(fmt::format("promise 4: event {} is lost", lost - history_.begin() + 1));
}

void Checker::check_rest(const Store& store, Seconds lease_now) const {
  size_t leases = 0;
  Address covered;
  store.scan_rows(Range::everything(), [&](Seq, Change change) {
    const ChangeHead row = change.head();
    if (!row.is_lease()) return true;
    ++leases;
    const Claim claim = claim_of(row);
    const auto lease = open_.find(row.address);
    require(
        lease != open_.end() && lease->second.state == row.state && lease->second.ends == row.ends,
        4, claim, "is not as its last event says");
    require(!has_passed(lease_now, row.ends), 4, claim, "is past its end");
    require(covered < row.address, 1, claim, "lies in another lease");
    check_state(row, site());
    covered = range_of(claim.leased).last;
    return true;
  });
  if (leases != open_.size()) throw Error("promise 4: a lease is gone without an event");
}

}  // namespace leasehold::test

#include "tests/support/promise_checker.h"

namespace leasehold::test {
namespace {

Prefix leased_by(const ChangeHead& head) { return {head.address, head.prefix_length}; }

void require(bool kept, int promise, Mac machine, Prefix leased, const char* breach) {
  if (kept) return;
  throw Error("promise " + std::to_string(promise) + ": " + to_string(leased) + " of " +
              to_string(machine) + " " + breach);
}

void require(bool kept, int promise, const ChangeHead& head, const char* breach) {
  require(kept, promise, head.mac, leased_by(head), breach);
}

}  // namespace

bool PromiseChecker::is_promised(Mac machine, Prefix leased) const {
  const auto promise = promises_.find({machine, leased});
  return promise != promises_.end() && promise->second > server_.now();
}

void PromiseChecker::promised(Mac machine, Prefix leased, Seconds lifetime) {
  read_events();
  // An ACK may be on its way while its lease is revoked.
  const auto revoked = revoked_.find({machine, leased});
  if (revoked != revoked_.end() && after(server_.now(), lifetime) <= revoked->second) return;
  for (const auto& [claim, ends] : promises_) {
    const bool clashes =
        claim.machine != machine && range_of(claim.leased).overlaps(range_of(leased));
    require(!clashes || ends <= server_.now(), 1, claim.machine, claim.leased,
            "is promised to another machine");
  }
  Seconds& ends = promises_[{machine, leased}];
  ends = std::max(ends, after(server_.now(), lifetime));
}

void PromiseChecker::refused(Mac machine, Prefix leased) {
  read_events();
  require(!is_promised(machine, leased) || evicted_.contains({machine, leased}), 3, machine, leased,
          "is refused before its end");
  given_up(machine, leased);
}

void PromiseChecker::given_up(Mac machine, Prefix leased) { promises_.erase({machine, leased}); }

void PromiseChecker::check() {
  read_events();
  check_rows();
  // Not sooner, since a refusal may be on its way while its lease is restored.
  for (const auto& [address, lease] : open_) {
    if (lease.state == State::active) evicted_.erase({lease.mac, leased_by(lease)});
  }
  for (const auto& [claim, ends] : promises_) {
    if (ends <= server_.now()) continue;
    const auto lease = open_.find(claim.leased.address);
    require(
        lease != open_.end() && lease->second.mac == claim.machine && lease->second.ends >= ends, 3,
        claim.machine, claim.leased, "is not stored to its end");
  }
}

void PromiseChecker::read_events() {
  std::vector<ChangeHead> events;
  bool whole = true;
  const Seq last = history_.size();
  whole &= server_.store().scan_events(last, [&](Seq seq, Stamp, Change change) {
    events.push_back(change.head());
    whole &= seq == last + events.size();
    return true;
  });
  if (!whole) throw Error("promise 4: the events have a gap after " + std::to_string(last));
  for (const ChangeHead& event : events) follow(history_.emplace_back(event));
}

void PromiseChecker::follow(const ChangeHead& event) {
  if (event.state == State::none) return;
  const auto lease = open_.find(event.address);
  if (event.event == Event::granted || event.event == Event::forgotten) {
    require(lease == open_.end(), 4, event, "follows a lease that had no end event");
  } else {
    require(lease != open_.end() && lease->second.mac == event.mac, 4, event,
            "has an event but is no lease");
  }
  const Claim claim{event.mac, leased_by(event)};
  if (event.event == Event::draining && removal_of(event.config_version) == Removal::move)
    evicted_.insert(claim);
  if (event.is_lease()) {
    open_[event.address] = event;
    revoked_.erase(claim);
  } else if (lease != open_.end()) {
    check_end(event, lease->second.ends);
    open_.erase(lease);
  }
}

void PromiseChecker::check_end(const ChangeHead& event, Seconds stored_end) {
  if (event.event == Event::revoked && removal_of(event.config_version) == Removal::revoke) {
    given_up(event.mac, leased_by(event));
    revoked_[{event.mac, leased_by(event)}] = stored_end;
  }
  require(!is_promised(event.mac, leased_by(event)), 3, event, "ends early");
}

void PromiseChecker::check_rows() const {
  size_t leases = 0;
  Address covered;
  for (const Record& row : server_.rows()) {
    if (!row.is_lease()) continue;
    ++leases;
    const auto lease = open_.find(row.address);
    require(
        lease != open_.end() && lease->second.state == row.state && lease->second.ends == row.ends,
        4, row, "is not as its last event says");
    require(!has_passed(server_.now(), row.ends), 4, row, "is past its end");
    require(covered < row.address, 1, row, "lies in another lease");
    covered = range_of(leased_by(row)).last;
  }
  if (leases != open_.size()) throw Error("promise 4: a lease is gone without an event");
}

Removal PromiseChecker::removal_of(uint32_t version) const {
  const auto removal = removals_.find(version);
  return removal != removals_.end() ? removal->second : Removal::drain;
}

}  // namespace leasehold::test

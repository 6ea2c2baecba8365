#include "control/services/leasequery/bindings.h"

namespace leasehold::services {
namespace {

bool is_transaction(Event event) { return event == Event::granted || event == Event::renewed; }

std::array<uint64_t, 2> keys_of(Change row) {
  const bool v4 = row.head().address.is_v4();
  return {v4 ? row.head().mac.bits() : 0,
          digest(row.attribute(v4 ? Attribute::client_id : Attribute::duid))};
}

bool is_live(const Binding& binding, Seconds now) { return binding.row().head().ends > now; }

}  // namespace

Bindings::Bindings(const Store& store) : store_(store) { load(); }

// The rows may be newer than the head. The events after it then bring nothing new.
void Bindings::load() {
  by_address_.clear();
  by_client_.clear();
  head_ = store_.head();
  store_.scan_rows(Range::everything(), [&](Seq seq, Change row) {
    take(seq, 0, row);
    return true;
  });
}

void Bindings::catch_up() {
  const auto follow = [&](Seq seq, Stamp stamp, Change change) {
    take(head_ = seq, stamp.lease_time, change);
    return true;
  };
  while (!store_.scan_events(head_, follow)) load();
}

void Bindings::take(Seq seq, Seconds time, Change change) {
  const ChangeHead head = change.head();
  if (head.state == State::none) return;
  Binding binding{
      {change.bytes().begin(), change.bytes().end()}, seq, is_transaction(head.event) ? time : 0};
  if (const auto former = by_address_.extract(head.address)) {
    for (const uint64_t key : keys_of(former.mapped().row())) by_client_.erase({key, head.address});
    if (!is_transaction(head.event))
      std::tie(binding.seq, binding.since) = std::tie(former.mapped().seq, former.mapped().since);
  }
  if (!head.is_lease()) return;
  for (const uint64_t key : keys_of(change)) {
    if (key != 0) by_client_.insert({key, head.address});
  }
  by_address_.emplace(head.address, std::move(binding));
}

const Binding* Bindings::at(Address address, Seconds now) const {
  const auto behind = by_address_.upper_bound(address);
  if (behind == by_address_.begin()) return nullptr;
  const Binding& binding = std::prev(behind)->second;
  return range_of(binding.leased()).contains(address) && is_live(binding, now) ? &binding : nullptr;
}

std::vector<const Binding*> Bindings::of_client(uint64_t client, Family family, Seconds now) const {
  std::vector<const Binding*> found;
  for (auto entry = by_client_.lower_bound({client, Address()});
       entry != by_client_.end() && entry->first == client; ++entry) {
    const Binding& binding = by_address_.at(entry->second);
    if (entry->second.family() == family && is_live(binding, now)) found.push_back(&binding);
  }
  std::ranges::sort(found, std::greater(), &Binding::seq);
  return found;
}

// A row has no time of its own. If its event has left the journal, the lease time tells.
Seconds Bindings::last_transaction(const Binding& binding, const Snapshot& snapshot,
                                   Seconds now) const {
  Seconds time = binding.since;
  const auto note_time = [&](Seq, Stamp stamp, Change change) {
    if (is_transaction(change.head().event)) time = stamp.lease_time;
    return false;
  };
  if (time == 0 && (!store_.scan_events(binding.seq - 1, note_time) || time == 0)) {
    const Place place = snapshot.place(binding.leased());
    const Seconds ends = binding.row().head().ends;
    time = ends - std::min(ends, place.pool != nullptr ? place.pool->lease_time
                                                       : place.subnet->policy.lease_time);
  }
  return time == 0 ? now : std::min(time, now);
}

}  // namespace leasehold::services

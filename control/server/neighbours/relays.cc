#include "control/server/neighbours/relays.h"

#include <charconv>

#include "dataplane/leases/conflict_marker.h"

namespace leasehold::server {
namespace {

constexpr std::string_view relay_prefix = "relay/";  // the value is a time, in decimal
constexpr Seconds relay_refresh = 3600;

std::string relay_key(Address address) { return std::string(relay_prefix) + to_string(address); }

}  // namespace

Relays::Relays(const Store& store) {
  store.scan_documents(relay_prefix, [&](std::string_view key, std::string_view value) {
    if (const auto address = Address::parse(key.substr(relay_prefix.size())))
      std::from_chars(value.begin(), value.end(), last_seen_[*address]);
  });
}

std::optional<Observation> Relays::find(Address address) const {
  const auto found = last_seen_.find(address);
  if (found == last_seen_.end()) return std::nullopt;
  return Observation{address, {}, found->second, found->second, Observation::Source::relay};
}

Address Relays::first_within(Range range) const {
  const auto found = last_seen_.lower_bound(range.first);
  return found != last_seen_.end() && range.contains(found->first) ? found->first : Address();
}

void Relays::record(Address address, Seconds now) {
  const auto known = last_seen_.find(address);
  if (known != last_seen_.end() ? now < known->second + relay_refresh
                                : last_seen_.size() >= capacity)
    return;
  last_seen_[address] = now;
  unwritten_.insert(address);
}

void Relays::erase(Address address, WriteBatch& batch) {
  if (last_seen_.erase(address) == 0) return;
  unwritten_.erase(address);
  batch.erase(relay_key(address));
}

void Relays::forget_stale(Seconds now) {
  if (now < next_sweep_) return;
  next_sweep_ = now + relay_refresh;
  std::erase_if(last_seen_, [&](const auto& relay) {
    const bool is_stale = has_passed(now, after(relay.second, ConflictMarker::relay_lifetime));
    if (is_stale) unwritten_.insert(relay.first);
    return is_stale;
  });
}

void Relays::write_some(WriteBatch& batch, TokenBucket& budget, Instant now) {
  while (has_unwritten() && budget.spend(now)) {
    const Address address = unwritten_.extract(unwritten_.begin()).value();
    if (const auto found = last_seen_.find(address); found != last_seen_.end()) {
      batch.put(relay_key(address), std::to_string(found->second));
    } else {
      batch.erase(relay_key(address));
    }
  }
}

}  // namespace leasehold::server

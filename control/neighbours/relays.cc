#include "control/neighbours/relays.h"

#include <charconv>

#include "dataplane/leases/lookout.h"

namespace leasehold {
namespace {

constexpr std::string_view key_prefix = "relay/";  // the value is a time, in decimal
constexpr Seconds refresh_interval = 3600;

std::string key_of(Address address) { return std::string(key_prefix) + to_string(address); }

}  // namespace

Relays::Relays(const Store& store) {
  store.scan_documents(key_prefix, [&](std::string_view key, std::string_view value) {
    if (const auto address = Address::parse(key.substr(key_prefix.size())))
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
  if (known != last_seen_.end() ? now < known->second + refresh_interval
                                : last_seen_.size() >= capacity)
    return;
  last_seen_[address] = now;
  unwritten_.insert(address);
}

void Relays::erase(Address address, Submission& submission) {
  if (last_seen_.erase(address) == 0) return;
  unwritten_.erase(address);
  submission.erase(key_of(address));
}

void Relays::forget_stale(Seconds now) {
  if (now < next_sweep_) return;
  next_sweep_ = now + refresh_interval;
  std::erase_if(last_seen_, [&](const auto& relay) {
    const bool is_stale = has_passed(now, after(relay.second, Lookout::relay_lifetime));
    if (is_stale) unwritten_.insert(relay.first);
    return is_stale;
  });
}

void Relays::write_some(Submission& submission, Budget& budget, Instant now) {
  while (has_unwritten() && budget.spend(now)) {
    const Address address = unwritten_.extract(unwritten_.begin()).value();
    if (const auto found = last_seen_.find(address); found != last_seen_.end()) {
      submission.put(key_of(address), std::to_string(found->second));
    } else {
      submission.erase(key_of(address));
    }
  }
}

}  // namespace leasehold

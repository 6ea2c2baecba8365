#include "control/server/neighbours/observations.h"

#include <utility>

namespace leasehold::server {
namespace {

constexpr std::string_view observation_prefix = "observed/";

// After a restart a time that is too old costs one early probe, so it is seldom worth a write.
constexpr Seconds observation_refresh = 600;

// The value of a document, and so part of the store's format.
struct Stored {
  Seconds first_seen;
  Seconds last_seen;
  Mac mac;
  Mac conflict_with;
  Observation::Source source;
  std::array<uint8_t, 3> reserved{};
};
static_assert(sizeof(Stored) == 24 && std::has_unique_object_representations_v<Stored>);

std::string observation_key(Address address) {
  return std::string(observation_prefix) + to_string(address);
}

std::string encode(const Observation& seen) {
  const auto bytes = std::bit_cast<std::array<char, sizeof(Stored)>>(
      Stored{seen.first_seen, seen.last_seen, seen.mac, seen.conflict_with, seen.source});
  return {bytes.begin(), bytes.end()};
}

std::optional<Observation> decode(std::string_view key, std::string_view value) {
  const auto address = Address::parse(key.substr(observation_prefix.size()));
  if (!address || value.size() != sizeof(Stored)) return std::nullopt;
  const auto stored = load<Stored>(bytes_of(value).data());
  return Observation{*address,         stored.mac,    stored.first_seen,
                     stored.last_seen, stored.source, stored.conflict_with};
}

void add_event(WriteBatch& batch, Event event, const Observation& seen) {
  const uint16_t flags = seen.conflict_with ? change_flag::conflict : 0;
  const ChangeHead head{.address = seen.address,
                        .ends = seen.last_seen,
                        .mac = seen.mac,
                        .flags = flags,
                        .event = event};
  std::array<uint8_t, max_change_size> bytes;
  batch.add(ChangeWriter(bytes.data(), head).finish());
}

}  // namespace

std::string_view name_of(Observation::Source source) {
  switch (source) {
    case Observation::Source::inform: return "inform";
    case Observation::Source::decline: return "decline";
    case Observation::Source::probe: return "probe";
    case Observation::Source::relay: return "relay";
    default: return "traffic";
  }
}

Observations::Observations(const Store& store, size_t capacity) : capacity_(capacity) {
  store.scan_documents(observation_prefix, [&](std::string_view key, std::string_view value) {
    if (const auto seen = decode(key, value))
      index(entries_[seen->address] = {*seen, seen->last_seen, seen->last_seen});
  });
}

const Observation* Observations::find(Address address) const {
  const auto found = entries_.find(address);
  return found != entries_.end() ? &found->second : nullptr;
}

std::vector<Observation> Observations::all() const {
  std::vector<Observation> list;
  list.reserve(size());
  for (const auto& [address, entry] : entries_) list.push_back(entry);
  return list;
}

bool Observations::has_too_many(Mac mac) const {
  const auto found = count_by_mac_.find(mac.bits());
  return mac && found != count_by_mac_.end() && found->second >= max_per_mac;
}

std::optional<Address> Observations::least_credible(bool for_proven) const {
  if (!hearsay_.empty()) return hearsay_.begin()->second;
  return for_proven ? unseen_since(infinite) : std::nullopt;
}

bool Observations::record(Observation observation) {
  const auto [at, is_new] = entries_.try_emplace(observation.address);
  Entry& entry = at->second;
  if (!is_new) {
    unindex(entry);
    if (!observation.mac) observation.mac = entry.mac;  // an ICMP echo does not tell
    observation.first_seen = entry.first_seen;
  }
  const bool is_news =
      is_new || observation.mac != entry.mac || observation.conflict_with != entry.conflict_with;
  static_cast<Observation&>(entry) = observation;
  entry.checked = entry.last_seen;
  entry.is_news |= is_news;
  index(entry);
  return is_news;
}

void Observations::erase(Address address) {
  const auto node = entries_.extract(address);
  if (!node) return;
  unindex(node.mapped());
  if (node.mapped().stored_seen != 0) departed_.push_back(node.mapped());
}

void Observations::index(const Entry& entry) {
  by_age_.emplace(entry.checked, entry.address);
  if (entry.is_hearsay()) hearsay_.emplace(entry.first_seen, entry.address);
  ++count_by_mac_[entry.mac.bits()];
  if (entry.conflict_with) ++conflicts_;
  if (entry.is_news || entry.last_seen >= entry.stored_seen + observation_refresh)
    (entry.is_hearsay() ? unwritten_hearsay_ : unwritten_).insert(entry.address);
}

void Observations::unindex(const Entry& entry) {
  by_age_.erase({entry.checked, entry.address});
  hearsay_.erase({entry.first_seen, entry.address});
  if (--count_by_mac_[entry.mac.bits()] == 0) count_by_mac_.erase(entry.mac.bits());
  if (entry.conflict_with) --conflicts_;
  unwritten_.erase(entry.address);
  unwritten_hearsay_.erase(entry.address);
}

std::optional<Address> Observations::unseen_since(Seconds time) const {
  if (by_age_.empty() || by_age_.begin()->first > time) return std::nullopt;
  return by_age_.begin()->second;
}

void Observations::postpone(Address address, Seconds time) {
  by_age_.erase({std::exchange(entries_.at(address).checked, time), address});
  by_age_.emplace(time, address);
}

bool Observations::has_unwritten() const {
  return !departed_.empty() || !unwritten_.empty() || !unwritten_hearsay_.empty();
}

// Departures go first, since an address may have come back.
void Observations::write_some(WriteBatch& batch, TokenBucket& budget, Instant now) {
  while (has_unwritten() && budget.spend(now)) {
    if (!departed_.empty()) {
      write_departure(batch);
    } else {
      const std::set<Address>& queue = unwritten_.empty() ? unwritten_hearsay_ : unwritten_;
      write(entries_.at(*queue.begin()), batch);
    }
  }
}

void Observations::erase_now(std::span<const Address> addresses, WriteBatch& batch) {
  while (!departed_.empty()) write_departure(batch);
  for (const Address address : addresses) {
    const auto found = entries_.find(address);
    if (found == entries_.end()) continue;
    if (found->second.is_news) write(found->second, batch);
    erase(address);
    write_departure(batch);
  }
}

void Observations::write(Entry& entry, WriteBatch& batch) {
  batch.put(observation_key(entry.address), encode(entry));
  if (std::exchange(entry.is_news, false)) add_event(batch, Event::observed, entry);
  entry.stored_seen = entry.last_seen;
  unwritten_.erase(entry.address);
  unwritten_hearsay_.erase(entry.address);
}

void Observations::write_departure(WriteBatch& batch) {
  batch.erase(observation_key(departed_.back().address));
  add_event(batch, Event::forgotten, departed_.back());
  departed_.pop_back();
}

}  // namespace leasehold::server

#include "control/server/leases/address_records.h"

#include <set>

#include "base/ranges.h"
#include "control/server/server_view.h"

namespace leasehold::server {
namespace {

Buffer copy_of(Change row) { return {row.bytes().begin(), row.bytes().end()}; }

std::vector<Range> each_alone(const auto& addresses) {
  std::vector<Range> ranges;
  ranges.reserve(addresses.size());
  for (const Address address : addresses) ranges.push_back({address, address});
  return ranges;
}

std::vector<Range> ranges_to_search(const ServerView& server, const Selector& selector) {
  const std::vector<IndexKey> keys = selector.holder_keys();
  std::vector<Range> ranges;
  if (!keys.empty()) ranges = server.rows_with(keys);
  for (const Address address : selector.addresses()) ranges.push_back({address, address});
  return merged(std::move(ranges));
}

// In a conflict, a lease and an observation are of two machines. A quarantine and an observation
// tell of the same squatter, so they go together.
void keep_own(AddressRecord& record, const Selector& selector) {
  const auto row = record.row();
  const bool owns_row = row && selector.covers(*row);
  const bool owns_observation = record.observation && selector.covers(*record.observation);
  if (record.state() == State::declined && (owns_row || owns_observation)) return;
  if (!owns_row) record.stored_row.clear();
  if (!owns_observation) record.observation.reset();
}

}  // namespace

Selector::Selector(const LookupKey& key, const Snapshot& snapshot)
    : key_(key), hosts_(*snapshot.hosts) {
  if (const auto* name = std::get_if<std::string>(&key)) host_ = hosts_.by_name(*name);
}

std::span<const Address> Selector::addresses() const {
  if (const auto* leased = std::get_if<Prefix>(&key_)) return {&leased->address, 1};
  return host_ != nullptr ? host_->addresses : std::span<const Address>();
}

std::vector<IndexKey> Selector::holder_keys() const {
  std::vector<IndexKey> keys;
  if (const auto* mac = std::get_if<Mac>(&key_)) keys.push_back(key_of(*mac));
  if (const auto* name = std::get_if<std::string>(&key_)) keys.push_back(key_of_host(*name));
  if (host_ == nullptr) return keys;
  for (const Mac mac : host_->macs) keys.push_back(key_of(mac));
  return keys;
}

std::vector<IndexKey> Selector::event_keys() const {
  std::vector<IndexKey> keys = holder_keys();
  for (const Address address : addresses()) keys.push_back(key_of(address));
  return keys;
}

bool Selector::covers(Change change) const {
  const ChangeHead head = change.head();
  if (const auto* leased = std::get_if<Prefix>(&key_)) {
    return head.address == leased->address &&
           (leased->length == 0 || leased->length == head.prefix_length);
  }
  if (const auto* mac = std::get_if<Mac>(&key_)) return head.mac == *mac;
  return is_hosts(change, std::get<std::string>(key_)) ||
         (!head.is_lease() && is_reserved(head.address));
}

bool Selector::covers(const Observation& observation) const {
  if (const auto* leased = std::get_if<Prefix>(&key_))
    return *leased == Prefix{observation.address, 0};
  if (const auto* mac = std::get_if<Mac>(&key_)) return observation.mac == *mac;
  return is_reserved(observation.address) ||
         (host_ != nullptr && hosts_.by_mac(observation.mac) == host_);
}

// A MAC that has passed to another host takes its leases along, whatever name they bear.
bool Selector::is_hosts(Change change, std::string_view name) const {
  const Mac mac = change.head().mac;
  if (text_of(change.attribute(Attribute::host)) == name) {
    const Host* owner = hosts_.by_mac(mac);
    return owner == nullptr || owner == host_;
  }
  return host_ != nullptr && std::ranges::find(host_->macs, mac) != host_->macs.end();
}

bool Selector::is_reserved(Address address) const {
  return host_ != nullptr && std::ranges::find(host_->addresses, address) != host_->addresses.end();
}

std::vector<AddressRecord> records_of(const ServerView& server, const Selector& selector) {
  std::set<Address> found;
  server.store().scan_rows(ranges_to_search(server, selector), [&](Seq, Change row) {
    if (selector.covers(row)) found.insert(row.head().address);
    return true;
  });
  for (const Observation& observation : server.neighbours().observations()) {
    if (selector.covers(observation)) found.insert(observation.address);
  }
  for (const Address address : selector.addresses()) {
    if (const auto relay = server.neighbours().find(address); relay && selector.covers(*relay))
      found.insert(address);
  }
  std::vector<AddressRecord> records = records_at(server, std::vector(found.begin(), found.end()));
  for (AddressRecord& record : records) keep_own(record, selector);
  return records;
}

std::vector<AddressRecord> records_at(const ServerView& server,
                                      std::span<const Address> addresses) {
  if (addresses.empty()) return {};
  std::vector<AddressRecord> records;
  for (const Address address : addresses)
    records.push_back({.address = address, .observation = server.neighbours().find(address)});
  server.store().scan_rows(each_alone(addresses), [&](Seq, Change row) {
    std::ranges::lower_bound(records, row.head().address, {}, &AddressRecord::address)->stored_row =
        copy_of(row);
    return true;
  });
  return records;
}

// A prefix's row lies at its first address, which is one of 128 at most.
std::optional<Prefix> delegation_around(const ServerView& server, Address address) {
  if (address.is_v4()) return std::nullopt;
  std::set<Address> starts;
  for (uint8_t length = 1; length <= 128; ++length)
    starts.insert(Prefix{address, length}.range().first);
  std::optional<Prefix> found;
  server.store().scan_rows(each_alone(starts), [&](Seq, Change row) {
    const ChangeHead head = row.head();
    const Prefix leased{head.address, head.prefix_length};
    if (head.is_lease() && leased.length != 0 && leased.range().contains(address)) found = leased;
    return !found;
  });
  return found;
}

}  // namespace leasehold::server

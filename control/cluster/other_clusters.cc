#include "control/cluster/other_clusters.h"

#include <set>

#include "base/ranges.h"
#include "base/text.h"
#include "control/cluster/key_schema.h"

namespace leasehold::cluster {
namespace {

constexpr size_t claims_per_read = 16;

}  // namespace

bool ClusterClaims::reserves(Address address) const {
  return covers(reserved[shard_of(address)], address);
}

void OtherClusters::read(const std::function<void(const ByName&)>& visit) {
  const std::scoped_lock lock(mutex_);
  refresh();
  visit(claims_);
}

void OtherClusters::refresh() {
  const KeyRange all = KeyRange::under(all_reservations());
  const KeyRange own = KeyRange::under(reservations_of(own_name_));
  Txn listing;
  for (const KeyRange& keys : {KeyRange::under(KeySchema::all_claims()),
                               KeyRange{all.first, own.first}, KeyRange{own.end, all.end}})
    listing.then.emplace_back(Get{.keys = keys, .keys_only = true});

  std::set<std::string> listed;
  std::vector<Txn> reads;
  for (const KeyValue& record : client_.run(listing).records) {
    if (place_of(record.key) == nullptr) continue;
    listed.insert(record.key);
    if (versions_[record.key] == record.modified) continue;
    if (reads.empty() || reads.back().then.size() == claims_per_read) reads.emplace_back();
    reads.back().then.emplace_back(Get{{record.key}});
  }
  std::erase_if(versions_, [&](const auto& version) {
    if (listed.contains(version.first)) return false;
    place_of(version.first)->clear();
    return true;
  });
  for (const Txn& some : reads) {
    for (const KeyValue& record : client_.run(some).records) {
      *place_of(record.key) = merged(ranges_in(record));
      versions_[record.key] = record.modified;
    }
  }
}

// Null for a key that is not another cluster's claim.
std::vector<Range>* OtherClusters::place_of(std::string_view key) {
  if (key.starts_with(KeySchema::all_claims())) {
    const std::string name(key.substr(KeySchema::all_claims().size()));
    return name != own_name_ ? &claims_[name].pools : nullptr;
  }
  key.remove_prefix(all_reservations().size());
  const size_t slash = key.rfind('/');
  const auto shard = parse_decimal<size_t>(key.substr(slash + 1));
  if (slash == std::string_view::npos || !shard || *shard >= reservation_shards) return nullptr;
  return &claims_[std::string(key.substr(0, slash))].reserved[*shard];
}

}  // namespace leasehold::cluster

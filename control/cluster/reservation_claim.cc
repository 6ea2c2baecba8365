#include "control/cluster/reservation_claim.h"

#include "base/ranges.h"
#include "control/sys/log.h"

namespace leasehold::cluster {
namespace {

// Joins neighbours that differ only in their last byte.
std::vector<Range> runs_of(std::vector<Address> addresses) {
  sort_distinct(addresses);
  std::vector<Range> runs;
  for (const Address address : addresses) {
    if (runs.empty() || runs.back().last.bits() + 1 != address.bits() || address.low() % 256 == 0)
      runs.push_back({address, address});
    runs.back().last = address;
  }
  return runs;
}

}  // namespace

void ReservationClaim::load() {
  const TxnResult own = leader_lease_.run(client_, {.then = {Get{KeyRange::under(prefix_)}}});
  for (const KeyValue& record : own.records) {
    try {
      published_[record.key] = ranges_in(record);
    } catch (const Error&) {
      published_[record.key] = {Range::everything()};  // differs, and so is written anew
    }
  }
  revision_ = own.revision;
}

void ReservationClaim::publish(std::span<const Address> reserved) {
  if (revision_ == 0) load();
  std::vector<std::vector<Address>> shards(reservation_shards);
  for (const Address address : reserved) shards[shard_of(address)].push_back(address);
  for (size_t shard = 0; shard < shards.size(); ++shard) {
    const std::string key = prefix_ + std::to_string(shard);
    std::vector<Range> runs = runs_of(std::move(shards[shard]));
    if (runs == published_[key]) continue;
    const std::string value = runs.empty() ? "" : claim_value(runs);
    if (value.empty() && !runs.empty())
      log::warning("{} would be over 1 MiB, so other clusters miss some reservations", key);
    // A late copy of this request must not undo a later one.
    Txn write{.when = {UnchangedSince{{key}, revision_}}};
    write.then.push_back(value.empty() ? Operation(Erase{{key}}) : Put{key, value});
    revision_ = leader_lease_.run(client_, std::move(write)).revision;
    published_[key] = std::move(runs);
  }
}

}  // namespace leasehold::cluster

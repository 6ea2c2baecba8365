#include "control/cluster/pool_claim.h"

#include "base/ranges.h"
#include "control/server/change_rejected.h"
#include "control/server/versions/retained_ranges.h"

namespace leasehold::cluster {
namespace {

using namespace std::chrono_literals;

std::string cluster_of(const std::string& claim_key) {
  return claim_key.substr(KeySchema::all_claims().size());
}

// Both are sorted and disjoint, and so is the result.
std::vector<Range> common(std::span<const Range> some, std::span<const Range> others) {
  std::vector<Range> both;
  while (!some.empty() && !others.empty()) {
    const Range one = some.front();
    const Range other = others.front();
    if (one.overlaps(other))
      both.push_back({std::max(one.first, other.first), std::min(one.last, other.last)});
    auto& spent = one.last < other.last ? some : others;
    spent = spent.subspan(1);
  }
  return both;
}

}  // namespace

PoolClaim::PoolClaim(LeaderLease& leader_lease, const EtcdAccess& access)
    : reservations(leader_lease, access, cluster_of(leader_lease.keys.claim())),
      leader_lease_(leader_lease),
      client_(access, 1s) {}

void PoolClaim::widen(std::vector<Range> wanted) {
  wanted = merged(std::move(wanted));
  const KeyRange all = KeyRange::under(KeySchema::all_claims());
  for (;;) {
    const TxnResult claims = leader_lease_.run(client_, {.then = {Get{all}}});
    std::vector<std::string> reasons;
    held_.clear();
    for (const KeyValue& claim : claims.records) {
      if (claim.key == leader_lease_.keys.claim()) {
        held_ = ranges_in(claim);
      } else {
        find_pool_clashes(wanted, ranges_in(claim), cluster_of(claim.key), reasons);
      }
    }
    if (!reasons.empty()) throw server::ChangeRejected(std::move(reasons));
    has_grown_ = true;
    std::vector<Range> both = held_;
    both.insert(both.end(), wanted.begin(), wanted.end());
    if (put(merged(std::move(both)), {UnchangedSince{all, claims.revision}})) return;
  }
}

// A late copy of this request must not undo a later widening.
void PoolClaim::narrow(std::vector<Range> kept) {
  kept = common(held_, merged(std::move(kept)));
  if (kept != held_) {
    const Revision now = leader_lease_.run(client_, {}).revision;
    if (!put(kept, {UnchangedSince{{leader_lease_.keys.claim()}, now}})) return;
  }
  has_grown_ = false;
}

bool PoolClaim::put(const std::vector<Range>& ranges, std::vector<Compare> when) {
  if (ranges == held_) return true;
  const std::string value = claim_value(ranges);
  if (value.empty())
    throw server::ChangeRejected(
        {"the list of pools is over 1 MiB in etcd; split them between clusters"});
  const Put put{leader_lease_.keys.claim(), value};
  if (!leader_lease_.run(client_, {std::move(when), {put}}).succeeded) return false;
  held_ = ranges;
  return true;
}

}  // namespace leasehold::cluster

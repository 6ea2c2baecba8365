#pragma once

#include "control/cluster/key_schema.h"
#include "control/server/leases/other_nodes.h"

// What follows from the nodes' records. Times are on the lease clock.

namespace leasehold::cluster {

// Until then the leases that the node may give in its grace can last. 0 if it has no grace.
Seconds withheld_until(const MemberRecord& record);
bool is_live(const MemberRecord& record, const ClusterState& state);

// All but the store `own`.
server::OtherNodes other_nodes(const ClusterState& state, std::string_view own, Seconds now);

// One for each name: a live node, or else what the records say of a dead one.
struct ListedNode {
  std::string node;
  const NodeInfo* info = nullptr;  // null for a dead one
  Seq event = 0;
  Seconds withheld_until = 0;  // for it, or for a store that it has lost; 0 if nothing is
};
std::vector<ListedNode> listed_nodes(const ClusterState& state, Seconds now);

// The standby of that name, or with an empty one the standby that has come furthest. Null for none.
const NodeInfo* best_standby(const ClusterState& state, std::string_view node = {});
// Whether a node with a grace has yet to hand in what it did in that time.
bool awaits_spools(const ClusterState& state, Seconds now);

// What the leader changes of the records: it adds those of format 1, whose nodes write none, and
// drops those that later ones have made needless.
struct Tidying {
  std::vector<MemberRecord> added;
  std::vector<MemberRecord> dropped;
};
Tidying tidying_of(const ClusterState& state, Seconds now);
bool are_all_upgraded(const ClusterState& state);

// For an etcd that has no cluster.
struct FoundingCandidate {
  EtcdLeaseId session = 0;
  bool has_waited = false;                   // for `founding-wait`
  bool has_left = false;                     // the cluster that it remembers
  std::span<const MemberRecord> remembered;  // the others of that cluster
};
// The nodes that must come or go first. None if the candidate is to found the cluster now.
std::optional<std::vector<std::string>> awaited_before_founding(const ClusterState& state,
                                                                const FoundingCandidate& candidate);

}  // namespace leasehold::cluster

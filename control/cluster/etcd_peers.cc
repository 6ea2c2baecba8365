#include "control/cluster/etcd_peers.h"

#include "control/cluster/roster.h"
#include "control/cluster/spool.h"

namespace leasehold::cluster {
namespace {

using namespace std::chrono_literals;

// They are erased in one transaction, which etcd allows 128 operations.
constexpr size_t inbox_records_at_once = 64;

}  // namespace

EtcdPeers::EtcdPeers(LeaderLease& leader_lease, const EtcdAccess& access, const Clock& clock,
                     std::string own_store)
    : leader_lease_(leader_lease),
      client_(access, 2s),
      clock_(clock),
      own_store_(std::move(own_store)) {}

void EtcdPeers::restore(std::span<const MemberRecord> remembered, const ClusterState& state) {
  for (const MemberRecord& record : remembered) {
    const auto known = std::ranges::find(state.members, record.store, &MemberRecord::store);
    const bool was_declared_dead =
        known != state.members.end() && record.has_left && state.node_named(record.node) == nullptr;
    if (known != state.members.end() && !was_declared_dead) continue;
    const std::string key = keys_.member(record);
    leader_lease_.run(client_, {.when = {UnchangedSince{{key}, leader_lease_.leader().since}},
                                .then = {Put{key, record.text()}}});
  }
}

Peers::Report EtcdPeers::read() {
  TxnResult outcome = leader_lease_.run(
      client_, {.then = {Get{KeyRange::under(keys_.state())},
                         Get{KeyRange::under(keys_.inbox()), inbox_records_at_once}}});
  const ClusterState state = keys_.read(outcome.records);
  inbox_ = std::move(outcome.records);
  std::erase_if(inbox_, [&](const KeyValue& each) { return !each.key.starts_with(keys_.inbox()); });
  tidy(state, outcome.revision);
  return {other_nodes(state, own_store_, clock_.now()), spooled_changes(inbox_)};
}

void EtcdPeers::acknowledge() {
  Txn erasure;
  for (const KeyValue& record : inbox_) {
    erasure.when.emplace_back(UnchangedSince{{record.key}, record.modified});
    erasure.then.emplace_back(Erase{{record.key}});
  }
  leader_lease_.run(client_, std::move(erasure));
}

void EtcdPeers::tidy(const ClusterState& state, Revision read_at) {
  const auto run = [&](const std::string& key, Operation operation) {
    leader_lease_.run(client_,
                      {.when = {UnchangedSince{{key}, read_at}}, .then = {std::move(operation)}});
  };
  const Tidying tidying = tidying_of(state, clock_.now());
  for (const MemberRecord& record : tidying.added)
    run(keys_.member(record), Put{keys_.member(record), record.text()});
  for (const MemberRecord& record : tidying.dropped)
    run(keys_.member(record), Erase{{keys_.member(record)}});
}

}  // namespace leasehold::cluster

#pragma once

#include "control/cluster/roster.h"

namespace leasehold::cluster {

// What a node must know of its cluster when etcd is out: its own record as etcd has agreed to it,
// and those of the others. It is kept in the node's store.
class Membership {
 public:
  static constexpr std::string_view key = "node/membership";

  Membership(const config::ClusterConfig& config, const Store& store);

  const MemberRecord& own() const { return own_; }
  // The dead ones have no session.
  std::span<const MemberRecord> others() const { return others_; }
  // As they must be taken without etcd: all dead.
  server::OtherNodes other_nodes(Seconds now) const;
  bool is_alone() const { return is_alone_; }
  // Set while the store has gone on from a cluster that it has yet to found anew.
  const Predecessor& predecessor() const { return predecessor_; }
  bool has_grace(Seconds now) const { return config_.grace != 0 && now < own_.grace_ends; }

  // The record that this node is to write to etcd. Only a cluster with an active node lengthens its
  // grace, since only that node tells the time.
  MemberRecord next_record(const ClusterState& state, EtcdLeaseId session, Seconds now) const;
  // The store has every event of `state`. If that has the node's record, no later leader can have
  // overlooked it, and the grace is agreed. It counts once an active node has told the time.
  void agree(const ClusterState& state, EtcdLeaseId session);
  // Before the store takes more events. A leader that holds this node for dead does not wait for
  // it, so a store that stops halfway to the head is not fit to serve from.
  void forfeit_unless_agreed(const ClusterState& state, EtcdLeaseId session);
  void leave();
  // The end of the leases that the other nodes would withhold, were this one to die now.
  Seconds leases_end(const ClusterState& state, EtcdLeaseId session) const;

  void set_alone(bool is_alone) { is_alone_ = is_alone; }
  // The others may have had their graces lengthened since they were last seen.
  void part(const AppliedPosition& position, Seconds now);
  void note_founded();
  // False if there is no such node.
  bool declare_dead(std::string_view node, bool forgets, Seconds now);
  Seconds declared_dead_at() const { return declared_dead_at_; }

  // For the store, unless it has this already.
  std::optional<std::string> unsaved() const;

 private:
  // Null unless the leader counts on it.
  const MemberRecord* live_record(const ClusterState& state, EtcdLeaseId session) const;

  const config::ClusterConfig& config_;
  const Store& store_;
  MemberRecord own_;
  std::vector<MemberRecord> others_;
  bool is_alone_ = false;
  Seconds declared_dead_at_ = 0;
  Predecessor predecessor_;
};

// What is left of a record once its node is sure to serve nobody.
MemberRecord as_left(MemberRecord record);

}  // namespace leasehold::cluster

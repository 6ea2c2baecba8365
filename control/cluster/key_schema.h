#pragma once

#include "control/cluster/etcd.h"
#include "lease-db/store.h"

// What a cluster keeps in etcd, and what a node's store remembers of it. docs/etcd.md has the
// format.

namespace leasehold::cluster {

// A node of format 1 withholds no address, so there is no grace until it can no longer join.
inline constexpr uint32_t first_format = 1;
inline constexpr uint32_t format_version = 2;

// For a founding or a store.
std::string random_id();

// A place in the log, just after a whole entry.
struct LogPosition {
  uint64_t index = 0;  // of the last segment
  uint64_t bytes = 0;  // of all segments so far
  Seq event = 0;

  std::string text() const;
  static LogPosition parse(std::string_view text);
};

// The life of a cluster that a new one goes on from, and the last event that the two share.
struct Predecessor {
  std::string founding;  // empty for none
  Seq event = 0;
};

// The rows and documents as they were at some time after `taken`. Replaying the log over them from
// `replay_from` on makes them exact, and brings the events since then.
struct Checkpoint {
  std::string founding;  // names this life of the cluster
  std::string stream;
  Revision name = 0;
  uint64_t parts = 0;
  LogPosition replay_from;
  LogPosition taken;
  Stamp stamp;
  uint32_t format = format_version;
  Predecessor predecessor;

  std::string text() const;
};

enum class Role : uint8_t {
  no_quorum,
  catching_up,
  unfit,
  standby,
  taking_over,
  active,
  alone,
  dead
};
std::string_view to_string(Role role);

// What a node tells the others, under a key that ends with its session.
struct NodeInfo {
  std::string node;
  Role role = Role::no_quorum;
  Seq event = 0;
  int64_t lease_clock_ms = 0;  // the active node's
  EtcdLeaseId session = 0;
  std::string api_url;     // empty if it has no API over TCP
  Seconds lease_time = 0;  // the active node's longest
  bool has_data = false;   // that a cluster could be founded from
  uint32_t format = format_version;
  Revision joined = 0;

  std::string text() const;
  bool operator==(const NodeInfo&) const = default;
};

// What a node has promised of one store. It outlasts the node's session.
struct MemberRecord {
  std::string node;
  std::string store;  // random, so that a node which has lost its store leaves this record alone
  std::string founding;
  EtcdLeaseId session = 0;  // in which it keeps up with the log; 0 for none
  Seq event = 0;            // the node serves from no store that lacks it
  Seconds grace = 0;
  Seconds takeover_time = 0;
  Seconds grace_ends = 0;  // on the lease clock; 0 if it has none
  Seconds leases_end = 0;  // those that it gives in its grace, at the latest
  bool has_left = false;   // it has stopped beside another node, or was declared dead
  uint32_t format = format_version;

  std::string text() const;
  static MemberRecord parse(std::string_view text);
  bool operator==(const MemberRecord&) const = default;
};

struct Leader {
  std::string node;
  EtcdLeaseId session = 0;
  Revision since = 0;
};

struct ClusterState {
  std::optional<Leader> leader;
  EtcdLeaseId successor = 0;  // during a handover
  LogPosition head;
  std::optional<Checkpoint> checkpoint;  // none until the cluster is founded
  std::vector<NodeInfo> nodes;           // by name, and then the latest first
  std::vector<MemberRecord> members;
  std::string alone;  // the node that serves alone
  Seconds declared_dead_at = 0;

  const NodeInfo* node_of(EtcdLeaseId session) const;
  const NodeInfo* node_named(std::string_view name) const;
  // Null unless the leader has begun to answer.
  const NodeInfo* active() const;
};

class KeySchema {
 public:
  explicit KeySchema(const std::string& cluster_name);

  static std::string all_claims() { return "/leasehold/pools/"; }
  std::string claim() const { return all_claims() + name_; }

  const std::string& root() const { return root_; }
  std::string state() const { return root_ + "state/"; }
  std::string leader() const { return state() + "leader"; }
  std::string successor() const { return state() + "successor"; }
  std::string head() const { return state() + "head"; }
  std::string checkpoint() const { return state() + "checkpoint"; }
  std::string info(EtcdLeaseId session) const { return nodes() + std::to_string(session); }
  std::string alone() const { return state() + "alone"; }
  std::string declared_dead() const { return state() + "declared-dead"; }
  std::string member(const MemberRecord& record) const {
    return members() + record.node + "/" + record.store;
  }
  std::string inbox() const { return root_ + "inbox/"; }
  std::string log() const { return root_ + "log/"; }
  std::string segment(uint64_t index) const;
  std::string all_parts() const { return root_ + "checkpoint/"; }
  std::string parts(Revision checkpoint_name) const;
  std::string part(Revision checkpoint_name, uint64_t number) const;

  // Of the records under state(). Throws Error for a newer format.
  ClusterState read(const std::vector<KeyValue>& records) const;

 private:
  std::string nodes() const { return state() + "nodes/"; }
  std::string members() const { return state() + "members/"; }

  std::string name_;
  std::string root_;
};

// How far a store has come in which cluster. It is committed with each entry.
struct AppliedPosition {
  static constexpr std::string_view key = "node/cluster";

  std::string founding;
  LogPosition log;

  // None for a store that has served alone or been restored since.
  static std::optional<AppliedPosition> of(const Store& store);
  std::string text(const std::string& stream) const;
  void stage(Store& store) const;
};

// Documents under node/ are not shared.
bool is_shared(std::string_view document_key);

}  // namespace leasehold::cluster

#pragma once

#include "control/cluster/etcd.h"
#include "lease-db/store.h"

// What a cluster keeps in etcd, and what a node's store remembers of it. docs/cluster.md has the
// format.

namespace leasehold::cluster {

inline constexpr uint32_t format_version = 1;

// A place in the log, just after a whole entry.
struct LogPosition {
  uint64_t index = 0;  // of the last segment
  uint64_t bytes = 0;  // of all segments so far
  Seq event = 0;

  std::string text() const;
  static LogPosition parse(std::string_view text);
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

  std::string text() const;
};

enum class Role : uint8_t { no_quorum, catching_up, unfit, standby, taking_over, active };
std::string_view to_string(Role role);

// What a node tells the others, under a key that ends with its session.
struct NodeInfo {
  std::string node;
  Role role = Role::no_quorum;
  Seq event = 0;
  int64_t lease_clock_ms = 0;  // the active node's
  EtcdLeaseId session = 0;
  std::string api_url;  // empty if it has no API over TCP

  std::string text() const;
  bool operator==(const NodeInfo&) const = default;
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
  std::vector<NodeInfo> nodes;

  const NodeInfo* node_of(EtcdLeaseId session) const;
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
  std::string segment(uint64_t index) const;
  std::string all_parts() const { return root_ + "checkpoint/"; }
  std::string parts(Revision checkpoint_name) const;
  std::string part(Revision checkpoint_name, uint64_t number) const;

  // Of the records under state(). Throws Error for a newer format.
  ClusterState read(const std::vector<KeyValue>& records) const;

 private:
  std::string nodes() const { return state() + "nodes/"; }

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

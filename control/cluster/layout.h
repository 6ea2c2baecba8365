#pragma once

#include "control/cluster/etcd.h"
#include "lease-db/store.h"

// What a cluster keeps in etcd, and what a node's store remembers of it. docs/cluster.md has the
// format.

namespace leasehold::cluster {

inline constexpr uint32_t format_version = 1;

// A place in the log, just after a whole entry.
struct Mark {
  uint64_t index = 0;  // of the last segment
  uint64_t bytes = 0;  // of all segments so far
  Seq event = 0;

  std::string text() const;
  static Mark parse(std::string_view text);
};

// The rows and documents as they were at some time after `taken`. Replaying the log over them from
// `replay_from` on makes them exact, and brings the events since then.
struct Checkpoint {
  std::string founding;  // names this life of the cluster
  std::string stream;
  etcd::Revision name = 0;
  uint64_t parts = 0;
  Mark replay_from;
  Mark taken;
  Stamp stamp;

  std::string text() const;
};

enum class Role : uint8_t { no_quorum, catching_up, unfit, standby, taking_over, active };
std::string_view to_string(Role role);

// What a node tells the others, under a key that ends with its session.
struct Card {
  std::string node;
  Role role = Role::no_quorum;
  Seq event = 0;
  int64_t lease_clock_ms = 0;  // the active node's
  etcd::LeaseId session = 0;

  std::string text() const;
  bool operator==(const Card&) const = default;
};

struct Leader {
  std::string node;
  etcd::LeaseId session = 0;
  etcd::Revision since = 0;
};

struct ClusterState {
  std::optional<Leader> leader;
  etcd::LeaseId successor = 0;  // during a handover
  Mark head;
  std::optional<Checkpoint> checkpoint;  // none until the cluster is founded
  std::vector<Card> cards;

  const Card* card_of(etcd::LeaseId session) const;
};

class Layout {
 public:
  explicit Layout(const std::string& cluster_name);

  static std::string all_claims() { return "/leasehold/pools/"; }
  std::string claim() const { return all_claims() + name_; }

  const std::string& root() const { return root_; }
  std::string state() const { return root_ + "state/"; }
  std::string leader() const { return state() + "leader"; }
  std::string successor() const { return state() + "successor"; }
  std::string head() const { return state() + "head"; }
  std::string checkpoint() const { return state() + "checkpoint"; }
  std::string card(etcd::LeaseId session) const { return cards() + std::to_string(session); }
  std::string segment(uint64_t index) const;
  std::string all_parts() const { return root_ + "checkpoint/"; }
  std::string parts(etcd::Revision checkpoint_name) const;
  std::string part(etcd::Revision checkpoint_name, uint64_t number) const;

  // Of the records under state(). Throws Error for a newer format.
  ClusterState read(const std::vector<etcd::Record>& records) const;

 private:
  std::string cards() const { return state() + "nodes/"; }

  std::string name_;
  std::string root_;
};

// How far a store has come in which cluster. It is committed with each entry.
struct Position {
  static constexpr std::string_view key = "node/cluster";

  std::string founding;
  Mark mark;

  // None for a store that has served alone or been restored since.
  static std::optional<Position> of(const Store& store);
  std::string text(const std::string& stream) const;
  void stage(Store& store) const;
};

// Documents under node/ are not shared.
bool is_shared(std::string_view document_key);

}  // namespace leasehold::cluster

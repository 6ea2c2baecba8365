#pragma once

#include "control/cluster/mandate.h"

namespace leasehold::cluster {

// Keeps the cluster's share of etcd bounded: it writes the store's state as a checkpoint, deletes
// the log that two checkpoints have overtaken, and compacts. All calls throw Deposed.
class Checkpointer {
 public:
  Checkpointer(Mandate& mandate, const etcd::Access& access, const Store& store,
               uint64_t log_bytes);

  // Starts the cluster from the store, which nobody writes meanwhile.
  void found();
  void resume(Checkpoint latest) { latest_ = std::move(latest); }
  // Does whatever is due.
  void step();

 private:
  bool is_due(Mark now) const;
  Checkpoint write_parts(const Position& position);
  void delete_overtaken();
  void compact();

  Mandate& mandate_;
  const Layout& layout_ = mandate_.layout;
  etcd::Client client_;
  const Store& store_;
  const uint64_t log_bytes_;
  Checkpoint latest_;
  std::chrono::steady_clock::time_point next_tidying_;
};

}  // namespace leasehold::cluster

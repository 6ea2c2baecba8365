#pragma once

#include "control/daemon/process_context.h"
#include "control/server/table_mirror.h"

namespace leasehold::daemon {

// The lease tables that a standby keeps ready for a takeover. For the store's writer.
class WarmTables {
 public:
  explicit WarmTables(const ProcessContext& process) : process_(process) {}

  // Each other node has the event `confirmed`.
  void catch_up(Seq confirmed);
  void drop() { mirror_.reset(); }
  // Null if there are none.
  std::shared_ptr<server::LeaseTables> take();

 private:
  const ProcessContext& process_;
  std::optional<server::TableMirror> mirror_;
  std::chrono::steady_clock::time_point next_load_;
};

// With a seed of its own.
server::WorkerPoolOptions worker_pool_options(const config::ServerConfig& settings);

}  // namespace leasehold::daemon

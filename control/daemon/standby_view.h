#pragma once

#include "control/daemon/claim_checker.h"
#include "control/daemon/process_context.h"
#include "control/server/server.h"

namespace leasehold::daemon {

// What a standby answers reads from: a Server that is loaded from the store as for a takeover, but
// has no thread, serves no client and stores nothing.
class StandbyView final : private TxSink {
 public:
  explicit StandbyView(const ProcessContext& process);

  void load();
  // A large store takes a while to load, so its counts may be some seconds old. The configuration
  // never is.
  bool is_fresh_enough() const;

  const server::ServerView& server() const { return server_; }

 private:
  void step();
  void send(Frame) override {}
  void hand_over(Frame, unsigned) override {}

  const ProcessContext& process_;
  server::Server server_;
  ClaimChecker claim_checker_{server_, *process_.other_clusters};
  Seq head_ = 0;
  std::chrono::steady_clock::time_point good_until_;
};

}  // namespace leasehold::daemon

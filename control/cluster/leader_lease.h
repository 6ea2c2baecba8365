#pragma once

#include <atomic>

#include "control/cluster/key_schema.h"
#include "control/cluster/session.h"
#include "control/server/blocker.h"

namespace leasehold::cluster {

// This node is not, or may no longer be, the active one.
class NotLeader : public sys::Stopping {
 public:
  explicit NotLeader(const std::string& reason)
      : sys::Stopping("this server is no longer the active one: " + reason) {}
};

// The right to write, from one won election. Any thread may use it, with a client of its own.
class LeaderLease {
 public:
  LeaderLease(const KeySchema& schema, const Session& session, Leader leader)
      : keys(schema), session_(session), leader_(std::move(leader)) {}

  const Leader& leader() const { return leader_; }
  // Once it is zero, it stays so.
  std::chrono::milliseconds time_left();
  // For good. The first reason is the one that is kept.
  void end(const std::string& reason);
  std::string reason_for_end() const;

  // Runs a transaction that also demands the leader's key as it was won, and repeats it while etcd
  // fails and time is left. Throws NotLeader. If another of its conditions failed, `otherwise` ran.
  TxnResult run(EtcdClient& client, Txn transaction);
  [[noreturn]] void step_down(const std::string& reason);

  const KeySchema& keys;

 private:
  const Session& session_;
  const Leader leader_;
  std::atomic<bool> ended_{false};
  mutable std::mutex mutex_;
  std::string reason_;
};

}  // namespace leasehold::cluster

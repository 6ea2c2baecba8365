#pragma once

#include <atomic>

#include "control/cluster/layout.h"
#include "control/cluster/session.h"
#include "control/core/waiter.h"

namespace leasehold::cluster {

// This node is not, or may no longer be, the active one.
class Deposed : public Stopping {
 public:
  explicit Deposed(const std::string& reason)
      : Stopping("this server is no longer the active one: " + reason) {}
};

// The right to write, from one won election. Any thread may use it, with a client of its own.
class Mandate {
 public:
  Mandate(const Layout& keys, const Session& session, Leader leader)
      : layout(keys), session_(session), leader_(std::move(leader)) {}

  const Leader& leader() const { return leader_; }
  // Once it is zero, it stays so.
  std::chrono::milliseconds time_left();
  // For good. The first reason is the one that is kept.
  void end(const std::string& reason);
  std::string reason_for_end() const;

  // Runs a transaction that also demands the leader's key as it was won, and repeats it while etcd
  // fails and time is left. Throws Deposed. If another of its conditions failed, `otherwise` ran.
  etcd::Outcome run(etcd::Client& client, etcd::Transaction transaction);
  [[noreturn]] void depose(const std::string& reason);

  const Layout& layout;

 private:
  const Session& session_;
  const Leader leader_;
  std::atomic<bool> ended_{false};
  mutable std::mutex mutex_;
  std::string reason_;
};

}  // namespace leasehold::cluster

#include "control/cluster/leader_lease.h"

namespace leasehold::cluster {
namespace {

using namespace std::chrono_literals;

// An etcd that is over its quota keeps sessions alive, and takes no write.
constexpr auto longest_refusal = 5s;

}  // namespace

std::chrono::milliseconds LeaderLease::time_left() {
  const std::chrono::milliseconds left = session_.time_left(leader_.session);
  if (left == 0ms && !ended_) {
    const std::string trouble = session_.trouble();
    end("its lease in etcd was not renewed in time" + (trouble.empty() ? "" : ": " + trouble));
  }
  return ended_ ? 0ms : left;
}

void LeaderLease::end(const std::string& reason) {
  const std::scoped_lock lock(mutex_);
  if (!ended_.exchange(true)) reason_ = reason;
}

std::string LeaderLease::reason_for_end() const {
  const std::scoped_lock lock(mutex_);
  return reason_;
}

void LeaderLease::step_down(const std::string& reason) {
  end(reason);
  throw NotLeader(reason_for_end());
}

TxnResult LeaderLease::run(EtcdClient& client, Txn transaction) {
  transaction.when.emplace_back(CreatedAt{keys.leader(), leader_.since});
  transaction.otherwise.emplace_back(Get{{keys.leader()}});
  const auto last_try = std::chrono::steady_clock::now() + longest_refusal;
  while (time_left() > 0ms) {
    try {
      TxnResult outcome = client.run(transaction);
      if (outcome.succeeded) return outcome;
      const auto& records = outcome.records;
      if (records.empty() || records.back().key != keys.leader() ||
          records.back().created != leader_.since)
        step_down("its lease in etcd has expired or was revoked");
      outcome.records.pop_back();
      return outcome;
    } catch (const EtcdError& failure) {
      if (std::chrono::steady_clock::now() > last_try) step_down(failure.what());
      std::this_thread::sleep_for(50ms);
    }
  }
  step_down(reason_for_end());
}

}  // namespace leasehold::cluster

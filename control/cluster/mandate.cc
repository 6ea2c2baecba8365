#include "control/cluster/mandate.h"

namespace leasehold::cluster {
namespace {

using namespace std::chrono_literals;

// An etcd that is over its quota keeps sessions alive, and takes no write.
constexpr auto longest_refusal = 5s;

}  // namespace

std::chrono::milliseconds Mandate::time_left() {
  const std::chrono::milliseconds left = session_.time_left(leader_.session);
  if (left == 0ms && !ended_) {
    const std::string trouble = session_.trouble();
    end("its session was not renewed in time" + (trouble.empty() ? "" : ": " + trouble));
  }
  return ended_ ? 0ms : left;
}

void Mandate::end(const std::string& reason) {
  const std::scoped_lock lock(mutex_);
  if (!ended_.exchange(true)) reason_ = reason;
}

std::string Mandate::reason_for_end() const {
  const std::scoped_lock lock(mutex_);
  return reason_;
}

void Mandate::depose(const std::string& reason) {
  end(reason);
  throw Deposed(reason_for_end());
}

etcd::Outcome Mandate::run(etcd::Client& client, etcd::Transaction transaction) {
  transaction.when.emplace_back(etcd::CreatedAt{layout.leader(), leader_.since});
  transaction.otherwise.emplace_back(etcd::Get{{layout.leader()}});
  const auto last_try = std::chrono::steady_clock::now() + longest_refusal;
  while (time_left() > 0ms) {
    try {
      etcd::Outcome outcome = client.run(transaction);
      if (outcome.succeeded) return outcome;
      const auto& records = outcome.records;
      if (records.empty() || records.back().key != layout.leader() ||
          records.back().created != leader_.since)
        depose("its session has ended");
      outcome.records.pop_back();
      return outcome;
    } catch (const etcd::Failure& failure) {
      if (std::chrono::steady_clock::now() > last_try) depose(failure.what());
      std::this_thread::sleep_for(50ms);
    }
  }
  depose(reason_for_end());
}

}  // namespace leasehold::cluster

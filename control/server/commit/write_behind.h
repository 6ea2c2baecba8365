#pragma once

#include <atomic>
#include <chrono>

#include "control/server/commit/write_batch.h"

namespace leasehold {
class HostIndex;
}

namespace leasehold::server {

// Spares a cluster most of its writes to etcd in a storm of renewals. Their ACKs then wait only for
// this node's spool, and they are replicated in large batches, one at a time. That is safe for the
// reason that a grace is: the other nodes withhold these addresses if this one dies.
//
// The journal gets the renewals once they are replicated, and nothing may overtake them.
class WriteBehind {
 public:
  using Steady = std::chrono::steady_clock;

  static constexpr std::chrono::milliseconds batch_interval{200};
  // No renewal is taken while an earlier one has waited this long for etcd.
  static constexpr std::chrono::seconds longest_lag{1};

  // It takes no renewal while fewer than `least_rate` come in a second.
  WriteBehind(Store& store, Replicator& replicator, Spool& spool, uint32_t least_rate)
      : store_(store), replicator_(replicator), spool_(spool), least_rate_(least_rate) {}

  // Stages the changes in the spool. False if they must be replicated before their ACKs.
  bool take(Bytes changes, const HostIndex& hosts, Stamp stamp, Steady::time_point now);
  // Makes a batch of the renewals so far, if that is due. The store must have nothing staged.
  bool seal(Stamp stamp, Steady::time_point now);
  // Sends that batch. This alone is for another thread. Throws Stopping.
  void replicate();
  // Stages a batch that has been sent, and returns the stamp that it must be committed with.
  std::optional<Stamp> stage_replicated();
  // Stages the renewals for a commit that replicates them. There must be no batch.
  void stage_unsealed();

  bool has_batch() const { return stage_ != BatchStage::none; }
  bool is_empty() const { return !has_batch() && unsealed_.empty(); }
  // Any thread may ask.
  uint64_t renewals_taken() const { return renewals_taken_; }

 private:
  enum class BatchStage : uint8_t { none, sealed, replicated };

  struct Batch {
    Buffer changes;
    size_t count = 0;
    Stamp stamp;
    uint64_t spool_end = 0;
    Steady::time_point since;
  };

  bool is_busy(size_t renewals, Steady::time_point now);

  Store& store_;
  Replicator& replicator_;
  Spool& spool_;
  const uint32_t least_rate_;

  Buffer unsealed_;
  Steady::time_point unsealed_since_;
  Batch batch_;
  std::atomic<BatchStage> stage_{BatchStage::none};
  std::atomic<uint64_t> renewals_taken_{0};

  Steady::time_point interval_began_;
  size_t in_this_interval_ = 0;
  size_t in_last_interval_ = 0;
};

}  // namespace leasehold::server

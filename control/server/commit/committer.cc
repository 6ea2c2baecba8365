#include "control/server/commit/committer.h"

#include "base/fault_point.h"
#include "dataplane/engine/channel.h"

namespace leasehold::server {

using namespace std::chrono_literals;

Committer::Committer(Store& store, WorkerPool& worker_pool, const Clock& clock,
                     const Blocker& blocker, CommitOptions options)
    : store_(store),
      worker_pool_(worker_pool),
      clock_(clock),
      blocker_(blocker),
      options_(options),
      gathered_(worker_pool.size()) {}

Committer::Outcome Committer::step() {
  if (!disk_full_) gather();
  if (fault_point("ack-before-sync")) release_replies();
  if (options_.discards) {
    announce();
    return Outcome::idle;
  }
  if (store_.staged_bytes() == 0 && batches_gathered_ == batches_durable_) {
    if (options_.spool != nullptr) release_replies();  // it may have kept none of the changes
    return Outcome::idle;
  }
  const Stamp now{clock_.wall_ms(), clock_.now()};
  const auto began = std::chrono::steady_clock::now();
  if (!disk_full_ && options_.replicator != nullptr) options_.replicator->replicate(store_, now);
  disk_full_ = !timer_.commit(store_, now);
  if (disk_full_) return Outcome::disk_full;
  announce();
  commit_times_.add(std::chrono::steady_clock::now() - began);
  if (store_.is_log_filling()) worker_pool_.wakeups().compaction.signal();
  return Outcome::committed;
}

Committer::Outcome Committer::compact() {
  const Stamp now{clock_.wall_ms(), clock_.now()};
  if (options_.discards || !store_.needs_upkeep(now)) return Outcome::idle;
  return compact_timer_.upkeep(store_, now) ? Outcome::committed : Outcome::disk_full;
}

void Committer::gather() {
  for (unsigned worker = 0; worker < worker_pool_.size(); ++worker) {
    auto& queue = worker_pool_.channel(worker).changes;
    const size_t size = queue.read_available();
    if (size == 0) continue;
    if (buffer_.size() < size) buffer_.resize(size);
    queue.pop(buffer_.data(), size);
    if (!options_.discards) stage(Bytes(buffer_).first(size));
    gathered_[worker] += size;
  }
  std::vector<WriteBatch> batches;
  {
    const std::scoped_lock lock(mutex_);
    batches.swap(batches_);
    batches_gathered_ = batches_made_;
  }
  if (options_.discards) return;
  for (WriteBatch& batch : batches) stage(std::move(batch));
}

void Committer::stage(Bytes changes) {
  if (options_.spool == nullptr) return store_.stage_all(changes);
  options_.spool->stage(store_, {clock_.wall_ms(), clock_.now()}, changes);
}

void Committer::stage(WriteBatch batch) {
  stage(batch.changes);
  for (auto& [key, value] : batch.documents) {
    if (options_.spool != nullptr && !options_.spool->may_store(key)) continue;
    if (options_.replicator != nullptr) options_.replicator->add_document(key, value);
    store_.stage_document(std::move(key), std::move(value));
  }
}

// This is the moment that ACKs wait for.
void Committer::release_replies() {
  for (unsigned worker = 0; worker < worker_pool_.size(); ++worker) {
    Channel& channel = worker_pool_.channel(worker);
    if (channel.durable.exchange(gathered_[worker]) == gathered_[worker]) continue;
    channel.worker.signal();
    channel.control.commander.signal();
  }
}

void Committer::announce() {
  release_replies();
  const std::scoped_lock lock(mutex_);
  batches_durable_ = batches_gathered_;
  committed_.notify_all();
}

uint64_t Committer::submit(WriteBatch batch) {
  const std::scoped_lock lock(mutex_);
  batches_.push_back(std::move(batch));
  worker_pool_.wakeups().committer.signal();
  return ++batches_made_;
}

void Committer::store(WriteBatch batch) {
  const uint64_t turn = submit(std::move(batch));
  const auto is_durable = [&] { return batches_durable_ >= turn; };
  blocker_.until(is_durable, [&] {
    std::unique_lock lock(mutex_);
    committed_.wait_for(lock, 100ms, is_durable);
  });
}

void Committer::await_event(Seq seq, std::chrono::milliseconds at_most) const {
  std::unique_lock lock(mutex_);
  committed_.wait_for(lock, at_most, [&] { return store_.head() > seq; });
}

}  // namespace leasehold::server

#include "control/server/commit/committer.h"

#include <utility>

#include "base/fault_point.h"
#include "control/server/versions/publisher.h"
#include "dataplane/engine/channel.h"

namespace leasehold::server {

using namespace std::chrono_literals;

Committer::Committer(Store& store, WorkerPool& worker_pool, const Publisher& publisher,
                     const Clock& clock, const Blocker& blocker, CommitOptions options)
    : store_(store),
      worker_pool_(worker_pool),
      publisher_(publisher),
      clock_(clock),
      blocker_(blocker),
      options_(options) {
  gathered_.offsets = staged_.durable = staged_.journaled = Offsets(worker_pool.size());
  if (options.replicator != nullptr && options.write_behind_rate != 0)
    write_behind_.emplace(store, *options.replicator, *options.spool, options.write_behind_rate);
}

Committer::Outcome Committer::step() {
  const auto began = std::chrono::steady_clock::now();
  // Also for what a full disk has left staged, or the journal might drop it at once for its age.
  staged_.stamp = {clock_.wall_ms(), clock_.now()};
  if (!disk_full_ && !stage_next())
    return write_behind_ && !write_behind_->is_empty() ? Outcome::awaiting_batch : Outcome::idle;
  if (fault_point("ack-before-sync")) release_replies();
  disk_full_ = !timer_.commit(store_, staged_.stamp);
  if (disk_full_) return Outcome::disk_full;
  announce();
  commit_times_.add(std::chrono::steady_clock::now() - began);
  if (store_.is_log_filling()) worker_pool_.wakeups().compaction.signal();
  return staged_.journaled == staged_.durable ? Outcome::committed : Outcome::spooled;
}

// False if there is nothing to commit yet.
bool Committer::stage_next() {
  gather();
  if (!write_behind_) return stage_and_replicate();

  if (const std::optional<Stamp> stamp = write_behind_->stage_replicated()) {
    staged_.stamp = *stamp;
    staged_.journaled = sealed_;
    return true;
  }
  writes_through_ |= !gathered_.batches.empty();
  if (!writes_through_ && write_behind()) return true;
  if (!writes_through_ || write_behind_->has_batch()) return false;
  writes_through_ = false;
  write_behind_->stage_unsealed();
  return stage_and_replicate();
}

// Whether it has staged the gathered changes in the spool.
bool Committer::write_behind() {
  const auto now = WriteBehind::Steady::now();
  if (write_behind_->seal(staged_.stamp, now)) {
    sealed_ = staged_.durable;  // as of the last commit
    worker_pool_.wakeups().replicator.signal();
  }
  if (gathered_.size == 0) return false;
  const Bytes changes = Bytes(gathered_.changes).first(gathered_.size);
  const auto published = publisher_.current();
  writes_through_ =
      !published || !write_behind_->take(changes, *published->snapshot.hosts, staged_.stamp, now);
  if (writes_through_) return false;
  gathered_.size = 0;
  staged_.durable = gathered_.offsets;
  return true;
}

void Committer::gather() {
  for (unsigned worker = 0; worker < worker_pool_.size(); ++worker) {
    auto& queue = worker_pool_.channel(worker).changes;
    const size_t size = queue.read_available();
    if (size == 0) continue;
    if (gathered_.changes.size() < gathered_.size + size)
      gathered_.changes.resize(gathered_.size + size);
    queue.pop(&gathered_.changes[gathered_.size], size);
    gathered_.size += size;
    gathered_.offsets[worker] += size;
  }
  const std::scoped_lock lock(mutex_);
  std::ranges::move(std::exchange(batches_, {}), std::back_inserter(gathered_.batches));
  gathered_.last_batch = batches_made_;
}

bool Committer::stage_and_replicate() {
  const Bytes changes = Bytes(gathered_.changes).first(std::exchange(gathered_.size, 0));
  std::vector<WriteBatch> batches = std::exchange(gathered_.batches, {});
  staged_.durable = staged_.journaled = gathered_.offsets;
  staged_.last_batch = gathered_.last_batch;
  if (options_.discards) {
    announce();
    return false;
  }
  stage(changes);
  for (WriteBatch& batch : batches) stage(std::move(batch));
  if (store_.staged_bytes() == 0 && batches.empty()) {
    if (is_spooling()) release_replies();  // the spool may have kept none of the changes
    return false;
  }
  if (options_.replicator != nullptr) {
    options_.replicator->replicate(store_.staged_changes(), staged_.stamp);
    options_.replicator->stage_position(store_);
  }
  return true;
}

void Committer::stage(Bytes changes) {
  is_spooling() ? options_.spool->stage(store_, staged_.stamp, changes) : store_.stage_all(changes);
}

void Committer::stage(WriteBatch batch) {
  stage(batch.changes);
  for (auto& [key, value] : batch.documents) {
    if (is_spooling() && !options_.spool->may_store(key)) continue;
    if (options_.replicator != nullptr) options_.replicator->add_document(key, value);
    store_.stage_document(std::move(key), std::move(value));
  }
}

// This is the moment that ACKs wait for.
void Committer::release_replies() {
  for (unsigned worker = 0; worker < worker_pool_.size(); ++worker) {
    Channel& channel = worker_pool_.channel(worker);
    if (channel.durable.exchange(staged_.durable[worker]) != staged_.durable[worker])
      channel.worker.signal();
    if (channel.journaled.exchange(staged_.journaled[worker]) != staged_.journaled[worker])
      channel.control.commander.signal();
  }
}

void Committer::announce() {
  release_replies();
  const std::scoped_lock lock(mutex_);
  batches_durable_ = staged_.last_batch;
  committed_.notify_all();
}

void Committer::replicate() {
  if (!write_behind_) return;
  write_behind_->replicate();
  worker_pool_.wakeups().committer.signal();
}

void Committer::finish() {
  writes_through_ = true;
  replicate();
  // One commit each for what a full disk has left staged, for the batch, and for the rest.
  for (int turn = 0; turn < 3; ++turn) step();
}

Committer::Outcome Committer::compact() {
  const Stamp now{clock_.wall_ms(), clock_.now()};
  if (options_.discards || !store_.needs_upkeep(now)) return Outcome::idle;
  return compact_timer_.upkeep(store_, now) ? Outcome::committed : Outcome::disk_full;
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

#include "lease-db/store/backlog.h"

#include <absl/container/inlined_vector.h>

#include "lease-db/store/failure.h"

namespace leasehold::db {

void Backlog::replay(const Journal& journal, const Progress& progress, uint64_t checkpoint) {
  const std::scoped_lock lock(mutex_);
  table_ = {};
  last_commit_ = checkpoint;
  head_ = progress.head;
  const bool is_whole = journal.scan_uncompacted(progress, [&](const Batch& batch) {
    batch.check_changes();
    enter(batch.bytes(), progress);
    return true;
  });
  if (!is_whole)
    throw Corruption("the journal has lost changes that were not yet compacted into rows");
}

void Backlog::catch_up() {
  const std::scoped_lock lock(mutex_);
  enter_commits();
}

void Backlog::forget_through(Seq compacted) {
  Memtable forgotten;  // freed outside the lock
  const std::scoped_lock lock(mutex_);
  if (head_ <= compacted) std::swap(table_, forgotten);
}

void Backlog::enter_commits() {
  for (const auto& commit : queue_.after_commit(last_commit_)) {
    if (!commit->batch.empty()) enter(commit->batch, {});
    last_commit_ = commit->number;
  }
}

// Leaves out the changes that compaction had come to at `progress`.
void Backlog::enter(Bytes batch, const Progress& progress) {
  absl::InlinedVector<Row, Memtable::group_size> group;
  Seq seq = Batch::peek(batch).first;
  for_each_change(batch.subspan(sizeof(BatchHead)), [&](Change change) {
    if (progress.is_pending(seq, change.head())) group.push_back({seq, change});
    head_ = seq++;
    if (group.size() < Memtable::group_size) return;
    table_.put(group);
    group.clear();
  });
  table_.put(group);
}

}  // namespace leasehold::db

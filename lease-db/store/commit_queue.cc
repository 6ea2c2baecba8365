#include "lease-db/store/commit_queue.h"

#include <algorithm>

namespace leasehold::db {

void CommitQueue::restart(uint64_t commit, const Progress& progress) {
  const std::scoped_lock lock(mutex_);
  items_.clear();
  bytes_ = 0;
  tip_ = {commit, progress.head, {progress.wall_ms, progress.lease_time}, progress.last_batch_time};
}

void CommitQueue::push(std::shared_ptr<const Commit> commit) {
  const std::scoped_lock lock(mutex_);
  tip_.commit = commit->number;
  tip_.stamp = commit->stamp;
  if (!commit->batch.empty()) {
    tip_.head = Batch::peek(commit->batch).last();
    tip_.last_batch_time = commit->stamp.lease_time;
  }
  bytes_ += commit->encoded_size();
  items_.push_back({std::move(commit), tip_.head});
  pushed_.notify_all();
}

void CommitQueue::drop_through(uint64_t number) {
  Commits dropped;  // freed outside the lock
  const std::scoped_lock lock(mutex_);
  for (; !items_.empty() && items_.front().commit->number <= number; items_.pop_front())
    bytes_ -= dropped.emplace_back(std::move(items_.front().commit))->encoded_size();
}

CommitQueue::Tip CommitQueue::tip() const {
  const std::scoped_lock lock(mutex_);
  return tip_;
}

CommitQueue::Depth CommitQueue::depth() const {
  const std::scoped_lock lock(mutex_);
  if (items_.empty()) return {};
  return {bytes_, items_.front().commit->stamp.lease_time};
}

Commits CommitQueue::after_commit(uint64_t number) const {
  const std::scoped_lock lock(mutex_);
  Commits found;
  const auto number_of = [](const Item& item) { return item.commit->number; };
  for (auto at = std::ranges::upper_bound(items_, number, {}, number_of); at != items_.end(); ++at)
    found.push_back(at->commit);
  return found;
}

Commits CommitQueue::after_event(Seq seq) const {
  const std::scoped_lock lock(mutex_);
  Commits found;
  for (auto at = std::ranges::upper_bound(items_, seq, {}, &Item::head); at != items_.end(); ++at) {
    if (!at->commit->batch.empty()) found.push_back(at->commit);
  }
  return found;
}

Commits CommitQueue::with_documents() const {
  const std::scoped_lock lock(mutex_);
  Commits found;
  for (const Item& item : items_) {
    if (!item.commit->documents.all().empty()) found.push_back(item.commit);
  }
  return found;
}

void CommitQueue::await(uint64_t number) const {
  std::unique_lock lock(mutex_);
  pushed_.wait(lock, [&] { return tip_.commit >= number; });
}

}  // namespace leasehold::db

#include "control/core/committer.h"

#include "dataplane/engine/channel.h"

namespace leasehold {

using namespace std::chrono_literals;

Committer::Committer(Store& store, Crew& crew, const Clock& clock, const Waiter& waiter,
                     CommitOptions options)
    : store_(store),
      crew_(crew),
      clock_(clock),
      waiter_(waiter),
      options_(options),
      gathered_(crew.size()) {}

Committer::Outcome Committer::step() {
  if (!disk_full_) gather();
  if (options_.discards) {
    announce();
    return Outcome::idle;
  }
  if (store_.staged_bytes() == 0 && submissions_gathered_ == submissions_durable_)
    return Outcome::idle;
  const Stamp now{clock_.wall_ms(), clock_.now()};
  const auto began = std::chrono::steady_clock::now();
  if (!disk_full_ && options_.replicator != nullptr) options_.replicator->replicate(store_, now);
  disk_full_ = !timer_.commit(store_, now);
  if (disk_full_) return Outcome::disk_full;
  announce();
  commit_times_.add(std::chrono::steady_clock::now() - began);
  if (store_.is_log_filling()) fold_bell_.ring();
  return Outcome::committed;
}

Committer::Outcome Committer::fold() {
  const Stamp now{clock_.wall_ms(), clock_.now()};
  if (options_.discards || !store_.needs_upkeep(now)) return Outcome::idle;
  return fold_timer_.upkeep(store_, now) ? Outcome::committed : Outcome::disk_full;
}

void Committer::gather() {
  for (unsigned worker = 0; worker < crew_.size(); ++worker) {
    auto& queue = crew_.channel(worker).changes;
    const size_t size = queue.read_available();
    if (size == 0) continue;
    if (buffer_.size() < size) buffer_.resize(size);
    queue.pop(buffer_.data(), size);
    if (!options_.discards) store_.stage_all(Bytes(buffer_).first(size));
    gathered_[worker] += size;
  }
  std::vector<Submission> submissions;
  {
    const std::scoped_lock lock(mutex_);
    submissions.swap(submissions_);
    submissions_gathered_ = submissions_made_;
  }
  if (options_.discards) return;
  for (Submission& submission : submissions) {
    store_.stage_all(submission.changes);
    for (auto& [key, value] : submission.documents) {
      if (options_.replicator != nullptr) options_.replicator->add_document(key, value);
      store_.stage_document(std::move(key), std::move(value));
    }
  }
}

// This is the moment that ACKs wait for.
void Committer::announce() {
  for (unsigned worker = 0; worker < crew_.size(); ++worker) {
    Channel& channel = crew_.channel(worker);
    if (channel.durable.exchange(gathered_[worker]) == gathered_[worker]) continue;
    channel.worker.ring();
    channel.control.order_giver.ring();
  }
  const std::scoped_lock lock(mutex_);
  submissions_durable_ = submissions_gathered_;
  committed_.notify_all();
}

uint64_t Committer::submit(Submission submission) {
  const std::scoped_lock lock(mutex_);
  submissions_.push_back(std::move(submission));
  crew_.bells().committer.ring();
  return ++submissions_made_;
}

void Committer::store(Submission submission) {
  const uint64_t turn = submit(std::move(submission));
  const auto is_durable = [&] { return submissions_durable_ >= turn; };
  waiter_.until(is_durable, [&] {
    std::unique_lock lock(mutex_);
    committed_.wait_for(lock, 100ms, is_durable);
  });
}

void Committer::await_event(Seq seq, std::chrono::milliseconds at_most) {
  std::unique_lock lock(mutex_);
  committed_.wait_for(lock, at_most, [&] { return store_.head() > seq; });
}

}  // namespace leasehold

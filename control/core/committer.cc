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
  const Stamp now{clock_.wall_ms(), clock_.now()};
  const bool has_news = store_.staged_bytes() != 0 || submissions_gathered_ != submissions_durable_;
  if (!has_news && !disk_full_ && !store_.needs_upkeep(now)) return Outcome::idle;
  const auto began = std::chrono::steady_clock::now();
  if (!disk_full_ && options_.replicator != nullptr) options_.replicator->replicate(store_, now);
  disk_full_ = !timer_.commit(store_, now);
  if (disk_full_) return Outcome::disk_full;
  announce();
  if (has_news) commit_times_.add(std::chrono::steady_clock::now() - began);
  return Outcome::committed;
}

void Committer::gather() {
  for (unsigned worker = 0; worker < crew_.size(); ++worker) {
    auto& queue = crew_.channel(worker).changes;
    const size_t size = queue.read_available();
    if (size == 0) continue;
    if (buffer_.size() < size) buffer_.resize(size);
    queue.pop(buffer_.data(), size);
    if (!options_.discards) stage_all(Bytes(buffer_).first(size));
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
    stage_all(submission.changes);
    for (auto& [key, value] : submission.documents) {
      if (options_.replicator != nullptr) options_.replicator->add_document(key, value);
      store_.stage_document(std::move(key), std::move(value));
    }
  }
}

void Committer::stage_all(Bytes changes) {
  while (!changes.empty()) {
    const Change change(changes.data());
    store_.stage(change);
    changes = changes.subspan(change.bytes().size());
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

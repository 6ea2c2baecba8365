#include "lease-db/store/compaction.h"

#include <algorithm>

namespace leasehold::db {
namespace {

constexpr Seconds idle_after_s = 1;
// The backlog holds memory, so a trickle of changes may not keep it for long either.
constexpr Seconds timeout_s = 10;

// The log's syncs wait behind whatever else the disk is writing, so slices are small.
constexpr size_t slice_pages = 128;
constexpr size_t slice_rows = 2048;
constexpr size_t max_slice_rows = 64 * slice_rows;
constexpr size_t rows_per_look = 256;

// Batches stay in the journal until they are compacted, so a small journal gets a small backlog.
size_t limit_for(const StoreOptions& options) {
  constexpr size_t usual_change_bytes = 128;
  return std::min(options.max_backlog,
                  std::max<size_t>(options.journal_bytes / usual_change_bytes, 1'000'000));
}

bool is_idle(const CommitQueue::Tip& tip, Seconds now) {
  return has_passed(now, after(tip.last_batch_time, idle_after_s));
}

}  // namespace

Compaction::Compaction(Contents& contents, const StoreOptions& options)
    : contents_(contents), limit_(limit_for(options)) {}

bool Compaction::is_due(const Progress& progress, Seconds now) const {
  if (!progress.is_passing()) return should_begin_pass(progress, now);
  return owed_to_changes(progress) >= slice_rows || owed_to_time(progress, now) != 0;
}

// Half of the limit is compacted while the other half gathers.
bool Compaction::should_begin_pass(const Progress& progress, Seconds now) const {
  const CommitQueue::Tip tip = contents_.queue.tip();
  if (tip.head == progress.compacted) return false;
  return tip.head - progress.compacted >= limit_ / 2 || is_idle(tip, now) ||
         (progress.backlog() != 0 && has_passed(now, after(progress.gathering_began, timeout_s)));
}

// The pass should end with room to spare, since commits wait while the backlog is at its limit.
size_t Compaction::owed_to_changes(const Progress& progress) const {
  const Seq head = contents_.queue.tip().head;
  const Seq end = progress.compacted + limit_ - limit_ / 16;
  if (head >= end) return max_slice_rows;
  return owed(static_cast<double>(head - progress.pass_last) /
              static_cast<double>(end - progress.pass_last));
}

size_t Compaction::owed_to_time(const Progress& progress, Seconds now) const {
  const Seconds elapsed = now - std::min(now, progress.pass_began);
  if (elapsed >= timeout_s || is_idle(contents_.queue.tip(), now)) return max_slice_rows;
  return owed(static_cast<double>(elapsed) / timeout_s);
}

size_t Compaction::owed(double share_due) const {
  const auto due = static_cast<size_t>(share_due * static_cast<double>(table_size()));
  return std::min(due - std::min(due, passed_), max_slice_rows);
}

// Where few of the rows have changed, each costs a page.
size_t Compaction::small_slice(const Transaction& transaction) const {
  const uint64_t pages = transaction.pages(contents_.schema.rows) + 1;
  return std::clamp<size_t>(slice_pages * table_size() / pages, slice_pages, slice_rows);
}

size_t Compaction::table_size() const {
  return contents_.backlog.with_table([](const Memtable& table) { return table.size(); });
}

size_t Compaction::compact(Transaction& transaction, Progress& progress, Seconds now,
                           Pace pace) const {
  if (!progress.is_passing()) {
    if (progress.backlog() == 0 || (pace == Pace::even && !should_begin_pass(progress, now)))
      return 0;
    progress.pass_last = progress.head;
    progress.pass_began = now;
  }
  size_t wanted = pace == Pace::at_once ? max_slice_rows : owed_to_changes(progress);
  if (owed_to_time(progress, now) != 0) wanted = std::max(wanted, small_slice(transaction));

  size_t passed = 0;
  Rows::Writer writer(contents_.rows, transaction);
  RowCopies due;
  for (size_t seen = 0; seen < wanted && progress.is_passing(); seen += rows_per_look) {
    due.clear();
    const Memtable::Slice part = contents_.backlog.with_table(
        [&](Memtable& table) { return table.pass(progress, rows_per_look, due); });
    for (const Row row : due) writer.put(row);
    passed += part.passed;
    progress.pass_next = part.next.value_or(Address());
    if (!part.next) progress.compacted = progress.pass_last;
  }
  return passed;
}

void Compaction::committed(const Progress& progress, size_t passed) {
  passed_ = progress.is_passing() ? passed_ + passed : 0;
  if (progress.backlog() == 0) contents_.backlog.forget_through(progress.compacted);
}

}  // namespace leasehold::db

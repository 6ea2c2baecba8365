#include "lease-db/store/backlog.h"

#include <algorithm>

#include "lease-db/store/failure.h"
#include "lease-db/store/replay.h"

namespace leasehold::db {
namespace {

constexpr Seconds idle_after_s = 1;
// Readers pay for the backlog, so a trickle of changes may not keep it for long either.
constexpr Seconds patience_s = 10;
constexpr size_t idle_slice_rows = 2048;

bool is_idle(const Progress& progress, Seconds now) {
  return has_passed(now, after(progress.last_batch_time, idle_after_s));
}

}  // namespace

Backlog::Backlog(const Journal& journal, const Rows& rows, const Progress& progress, size_t limit)
    : journal_(journal), rows_(rows), limit_(limit) {
  const bool is_whole = journal.scan_unfolded(progress, [&](const Batch& batch) {
    batches_.add(batch.head().first, journal.settled(batch.head().last()));
    for_each_pending(
        batch, progress, latest_, [](Address) { return true; },
        [](Place& latest, Place place, Change) { latest = place; });
    return true;
  });
  if (!is_whole) throw Damage("the journal has lost changes that were not folded yet");
}

bool Backlog::is_due(const Progress& progress, Seconds now) {
  if (progress.backlog() == 0) return false;
  const Seconds began = progress.is_sweeping() ? progress.sweep_began : progress.gathering_began;
  return is_idle(progress, now) || has_passed(now, after(began, patience_s));
}

// Half of the limit is swept while the other half gathers.
bool Backlog::should_begin_sweep(const Progress& progress, Seconds now) const {
  if (progress.is_sweeping() || progress.backlog() == 0) return false;
  return progress.backlog() >= limit_ / 2 || is_due(progress, now);
}

// The sweep must end before the backlog reaches its limit, so a batch that takes a tenth of the
// room that was left pays for a tenth of the addresses that are left.
size_t Backlog::slice_size(const Progress& progress, size_t added) const {
  if (progress.backlog() >= limit_) return SIZE_MAX;
  if (added == 0) return idle_slice_rows;
  const size_t room = limit_ - progress.backlog() + added;
  return std::max(added, ((latest_.size() - passed_) * added + room - 1) / room);
}

Backlog::Slice Backlog::fold(Transaction& transaction, Progress& progress, size_t added,
                             Seconds now) const {
  Slice slice;
  if (progress.is_sweeping()) {
    slice = sweep(transaction, progress, added);
    // A commit that has ended one sweep begins the next only if the limit forces it.
    if (progress.backlog() < limit_) return slice;
  }
  if (!should_begin_sweep(progress, now)) return slice;
  progress.sweep_last = progress.head;
  progress.sweep_began = now;
  return sweep(transaction, progress, added);
}

Backlog::Slice Backlog::sweep(Transaction& transaction, Progress& progress, size_t added) const {
  const size_t wanted = slice_size(progress, added);
  Slice slice;
  size_t seen = 0;
  std::vector<Place> due;
  const auto next =
      latest_.for_each_block(progress.sweep_next, [&](Address start, std::span<const Place> block) {
        const auto is_folded = [&](Place place) { return place.seq() <= progress.folded; };
        for (const Place place : block) {
          if (!is_folded(place) && place.seq() <= progress.sweep_last) due.push_back(place);
        }
        if (std::ranges::all_of(block, is_folded)) {
          slice.quiet.push_back(start);
        } else {
          slice.passed += block.size();
        }
        seen += block.size();
        return seen < wanted;
      });
  write_rows(transaction, due);
  if (!next) progress.folded = progress.sweep_last;
  progress.sweep_next = next.value_or(Address());
  return slice;
}

void Backlog::write_rows(Transaction& transaction, std::span<const Place> places) const {
  constexpr size_t lookahead = 16;
  Journal::Finder finder(journal_, transaction);
  Rows::Writer writer(rows_, transaction);
  for (size_t i = 0, fetched = 0; i < places.size(); ++i) {
    while (fetched < std::min(i + lookahead, places.size())) batches_.prefetch(places[fetched++]);
    const Bytes settled = batches_.from(places[i]);
    writer.put({places[i].seq(), settled.empty() ? finder.at(places[i]) : change_at(settled)});
  }
}

void Backlog::committed(const Progress& before, const Progress& after, const Slice& slice) {
  for (const Address start : slice.quiet) latest_.erase_block(start);
  passed_ = after.is_sweeping() ? passed_ + slice.passed : 0;
  if (after.backlog() == 0) {
    latest_ = {};
    batches_ = {};
    return;
  }
  if (after.head > before.head) batches_.add(before.head + 1, journal_.settled(after.head));
  // Folded batches stay a while: they are the quickest way to complete a partial change.
  batches_.drop_through(after.folded - std::min<Seq>(after.folded, limit_));
}

}  // namespace leasehold::db

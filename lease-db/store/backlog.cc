#include "lease-db/store/backlog.h"

#include "lease-db/store/failure.h"
#include "lease-db/store/tail.h"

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
  const Range everything = Range::everything();
  const Tail tail(journal, progress, {&everything, 1});
  if (!tail.is_complete()) throw Damage("the journal has lost changes that were not folded yet");
  for (const Tail::Item& item : tail.items()) {
    Index& index = item.place.seq() <= progress.sweep_last ? sweeping_ : gathering_;
    index.emplace(item.address, item.place);
  }
  sweep_ = sweep_of(sweeping_);
}

Sweep Backlog::sweep_of(const Index& index) {
  std::vector<Sweep::Item> items;
  items.reserve(index.size());
  for (const auto& [address, place] : index) items.push_back({address, place});
  return Sweep(std::move(items));
}

std::optional<Place> Backlog::find(Address address) const {
  for (const Index* index : {&gathering_, &sweeping_}) {
    if (const auto found = index->find(address); found != index->end()) return found->second;
  }
  return std::nullopt;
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
// room that was left pays for a tenth of the rows that are left.
size_t Backlog::slice_size(const Progress& progress, size_t rows_left, size_t added) const {
  if (progress.backlog() >= limit_) return rows_left;
  if (added == 0) return idle_slice_rows;
  const size_t room = limit_ - progress.backlog() + added;
  return std::max(added, (rows_left * added + room - 1) / room);
}

Backlog::Slice Backlog::fold(Transaction& transaction, Progress& progress, size_t added,
                             Seconds now) {
  Slice slice;
  if (progress.is_sweeping()) slice.rows = write(transaction, progress, sweep_, added);
  // A commit that has ended one sweep begins the next only if the limit forces it.
  const bool may_begin = slice.rows == 0 || progress.backlog() >= limit_;
  if (may_begin && should_begin_sweep(progress, now)) {
    progress.sweep_last = progress.head;
    progress.sweep_began = now;
    slice.rows = write(transaction, progress, slice.begun.emplace(sweep_of(gathering_)), added);
  }
  return slice;
}

size_t Backlog::write(Transaction& transaction, Progress& progress, Sweep& sweep,
                      size_t added) const {
  const size_t count = std::min(slice_size(progress, sweep.size(), added), sweep.size());
  const auto items = sweep.first(count + 1);
  Journal::Finder changes(journal_, transaction);
  Rows::Writer writer(rows_, transaction);
  // A write may move the bytes of a batch that this same transaction has appended.
  std::array<uint8_t, max_change_size> copy{};
  for (const Sweep::Item& item : items.first(count)) {
    std::ranges::copy(changes.at(item.place).bytes(), copy.begin());
    writer.put({item.place.seq(), Change(copy.data())});
  }
  const bool ended = count == sweep.size();
  if (ended) progress.folded = progress.sweep_last;
  progress.sweep_next = ended ? Address() : items.back().address;
  return count;
}

void Backlog::forget(Slice slice) {
  if (slice.begun) {
    sweep_ = std::move(*slice.begun);
    sweeping_ = std::exchange(gathering_, {});
  }
  sweep_.drop(slice.rows);
  if (sweep_.size() == 0) {
    sweep_ = {};
    sweeping_ = {};
  }
}

}  // namespace leasehold::db

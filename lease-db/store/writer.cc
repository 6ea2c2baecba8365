#include "lease-db/store/writer.h"

#include "lease-db/store/space.h"

namespace leasehold::db {
namespace {

constexpr size_t min_trim_bytes = 4 << 20;

Change completed(Change partial, std::optional<Change> previous, uint8_t* out) {
  ChangeHead head = partial.head();
  head.flags &= ~change_flag::partial;
  if (!head.mac && previous) head.mac = previous->head().mac;
  ChangeWriter writer(out, head);
  for (uint8_t tag = 0; tag < static_cast<uint8_t>(Attribute::count_); ++tag) {
    const auto attribute = static_cast<Attribute>(tag);
    const Bytes own = partial.attribute(attribute);
    writer.add(attribute, own.empty() && previous ? previous->attribute(attribute) : own);
  }
  return writer.finish();
}

}  // namespace

Writer::Writer(const Schema& schema, const Journal& journal, const Rows& rows, size_t max_backlog)
    : schema_(schema),
      journal_(journal),
      rows_(rows),
      progress_(schema.progress()),
      backlog_(journal, rows, progress_, max_backlog),
      batch_(progress_.head + 1) {}

void Writer::stage(Change change) {
  const ChangeHead head = change.head();
  if ((head.flags & change_flag::partial) == 0) return append(change);
  std::array<uint8_t, max_change_size> whole;
  const Transaction transaction = schema_.read();
  append(completed(change, latest(transaction, head.address), whole.data()));
}

void Writer::append(Change change) {
  const ChangeHead head = change.head();
  const Place place = batch_.add(change);
  if (head.state != State::none) backlog_.note(head.address, place);
}

std::optional<Change> Writer::latest(const Transaction& transaction, Address address) const {
  if (const auto place = backlog_.find(address)) {
    if (place->batch == batch_.first()) return batch_.at(*place);
    return Journal::Finder(journal_, transaction).at(*place);
  }
  if (const auto row = rows_.find(transaction, address)) return row->change;
  return std::nullopt;
}

bool Writer::commit(Stamp now) {
  // Each change is written twice: to the journal, and as a row in a page that is part empty.
  const bool has_room = make_room(schema_, 3 * staged_bytes());
  if (has_room && unless_disk_full([&] { write_staged(now); })) return true;
  // Trimming may free the pages that the next attempt needs.
  unless_disk_full([&] { write_trim(now.lease_time); });
  return false;
}

void Writer::write_staged(Stamp now) {
  Progress progress = progress_;
  progress.wall_ms = now.wall_ms;
  progress.lease_time = now.lease_time;

  Transaction transaction(schema_.environment, Access::write);
  if (batch_.count() > 0) journal_.append(transaction, progress, batch_.seal(now));
  documents_.apply(schema_, transaction);
  auto slice = backlog_.fold(transaction, progress, batch_.count(), now.lease_time);
  journal_.trim(transaction, progress, now.lease_time, min_trim_bytes + 2 * batch_.change_bytes());
  schema_.put_progress(transaction, progress);
  transaction.commit();

  progress_ = progress;
  backlog_.forget(std::move(slice));
  batch_.restart(progress.head + 1);
  documents_ = {};
}

// Commits even if there is nothing to trim: LMDB reuses a page two commits after it was freed.
void Writer::write_trim(Seconds now) {
  Progress progress = progress_;
  Transaction transaction(schema_.environment, Access::write);
  journal_.trim(transaction, progress, now, min_trim_bytes);
  schema_.put_progress(transaction, progress);
  transaction.commit();
  progress_ = progress;
}

bool Writer::unless_disk_full(const std::function<void()>& write) const {
  try {
    write();
    return true;
  } catch (const Failure& failure) {
    if (!is_disk_full(schema_, failure)) throw;
    return false;
  }
}

}  // namespace leasehold::db

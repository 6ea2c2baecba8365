#include "lease-db/store/writer.h"

#include "lease-db/store/space.h"

namespace leasehold::db {
namespace {

constexpr size_t min_trim_bytes = 4 << 20;
constexpr size_t max_waiting_bytes = 8 << 10;

template <class Visitor>
void for_each_change(Bytes changes, Visitor visit) {
  while (!changes.empty()) {
    const Change change(changes.data());
    visit(change);
    changes = changes.subspan(change.bytes().size());
  }
}

bool is_partial(Change change) { return (change.head().flags & change_flag::partial) != 0; }

using Attributes = std::array<Bytes, static_cast<size_t>(Attribute::count_)>;

void fill_gaps(Attributes& attributes, Change change) {
  for (Bytes rest = change.bytes().subspan(sizeof(ChangeHead)); !rest.empty();
       rest = rest.subspan(2 + size_t{rest[1]})) {
    if (rest[0] < attributes.size() && attributes[rest[0]].empty())
      attributes[rest[0]] = rest.subspan(2, rest[1]);
  }
}

Change completed(Change partial, std::optional<Change> previous, uint8_t* out) {
  ChangeHead head = partial.head();
  head.flags &= ~change_flag::partial;
  if (!head.mac && previous) head.mac = previous->head().mac;
  Attributes attributes;
  fill_gaps(attributes, partial);
  if (previous) fill_gaps(attributes, *previous);
  ChangeWriter writer(out, head);
  for (size_t tag = 0; tag < attributes.size(); ++tag)
    writer.add(static_cast<Attribute>(tag), attributes[tag]);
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
  const Bytes bytes = change.bytes();
  waiting_.insert(waiting_.end(), bytes.begin(), bytes.end());
  if (waiting_.size() >= max_waiting_bytes) append_waiting();
}

// Each pass fetches what the next one reads, so that the cache misses of many changes overlap.
void Writer::append_waiting() {
  const AddressMap<Place>& index = backlog_.latest();
  for_each_change(waiting_, [&](Change change) { index.prefetch_block(change.head().address); });
  for_each_change(waiting_, [&](Change change) { index.prefetch_value(change.head().address); });
  for_each_change(waiting_, [&](Change change) {
    const Place* place = is_partial(change) ? index.find(change.head().address) : nullptr;
    if (place != nullptr) backlog_.batches().prefetch(*place);
  });
  const Transaction transaction = schema_.read();
  Journal::Finder finder(journal_, transaction);
  std::array<uint8_t, max_change_size> whole;
  for_each_change(waiting_, [&](Change change) {
    if (!is_partial(change)) return append(change);
    append(completed(change, latest(transaction, finder, change.head().address), whole.data()));
  });
  waiting_.clear();
}

void Writer::append(Change change) {
  const ChangeHead head = change.head();
  const Place place = batch_.add(change);
  if (head.state != State::none) backlog_.note(head.address, place);
}

std::optional<Change> Writer::latest(const Transaction& transaction, Journal::Finder& finder,
                                     Address address) const {
  if (const Place* place = backlog_.latest().find(address)) {
    if (place->batch == batch_.first()) return batch_.at(*place);
    if (const Bytes bytes = backlog_.batches().from(*place); !bytes.empty())
      return change_at(bytes);
    if (place->seq() > progress_.folded) return finder.at(*place);
  }
  if (const auto row = rows_.find(transaction, address)) return row->change;
  return std::nullopt;
}

Store::StagedChanges Writer::staged_changes() {
  if (!waiting_.empty()) append_waiting();
  return {batch_.changes(), batch_.count()};
}

bool Writer::commit(Stamp now) {
  if (!waiting_.empty()) append_waiting();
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
  const auto slice = backlog_.fold(transaction, progress, batch_.count(), now.lease_time);
  const Seq trimmed = journal_.trim(transaction, progress, now.lease_time,
                                    min_trim_bytes + 2 * batch_.change_bytes());
  schema_.put_progress(transaction, progress);
  transaction.commit();

  backlog_.committed(progress_, progress, slice);
  backlog_.trimmed(trimmed);
  if (progress.folded > progress_.folded) schema_.resident.shed();
  progress_ = progress;
  batch_.restart(progress.head + 1);
  documents_ = {};
}

// Commits even if there is nothing to trim: LMDB reuses a page two commits after it was freed.
void Writer::write_trim(Seconds now) {
  Progress progress = progress_;
  Transaction transaction(schema_.environment, Access::write);
  const Seq trimmed = journal_.trim(transaction, progress, now, min_trim_bytes);
  schema_.put_progress(transaction, progress);
  transaction.commit();
  backlog_.trimmed(trimmed);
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

#include "lease-db/store/journal.h"

#include <algorithm>

#include "lease-db/store/failure.h"

namespace leasehold::db {
namespace {

constexpr size_t journal_bytes_per_read = 256 << 10;
constexpr size_t max_batch_bytes = 4 << 20;
// What erasing a batch costs beside its size, so that a slice of tiny batches stays short too.
constexpr size_t erase_cost_bytes = 1024;

Seq last_of(Entry batch) {
  if (batch.key.size() != sizeof(Seq)) throw Corruption("a key of the journal is malformed");
  return load_be64(batch.key.data());
}

// Visits batches of about one read each that together have the changes of this one.
template <class Visitor>
void for_each_part(Bytes batch, Visitor visit) {
  const BatchHead head = Batch::peek(batch);
  Seq first = head.first;
  for (Bytes rest = batch.subspan(sizeof head); !rest.empty();) {
    size_t size = 0;
    size_t count = 0;
    for (; size < std::min(rest.size(), journal_bytes_per_read); ++count)
      size += Change(&rest[size]).bytes().size();
    visit(Batch::encode(first, count, head.stamp(), rest.first(size)));
    first += count;
    rest = rest.subspan(size);
  }
}

}  // namespace

std::array<uint8_t, 8> Journal::key_of(Seq last) {
  std::array<uint8_t, 8> key{};
  store_be64(key.data(), last);
  return key;
}

void Journal::append(Transaction& transaction, Progress& progress, Bytes batch) const {
  // A reader copies and checks all of a batch to get at one event.
  if (batch.size() > max_batch_bytes)
    return for_each_part(batch, [&](Bytes part) { append(transaction, progress, part); });
  const BatchHead head = Batch::peek(batch);
  Cursor cursor(transaction, schema_.journal);
  std::ranges::copy(batch, cursor.put(key_of(head.last()), batch.size(), MDB_APPEND).begin());
  if (progress.head == progress.pass_last) progress.gathering_began = head.lease_time;
  progress.head = head.last();
  progress.last_batch_time = head.lease_time;
  progress.journal_bytes += batch.size();
}

void Journal::trim(Transaction& transaction, Progress& progress, Seconds now,
                   size_t budget_bytes) const {
  for (size_t spent = 0; spent < budget_bytes;) {
    const auto batch = first_expendable(transaction, progress, now);
    if (!batch) break;
    spent += batch->value.size() + erase_cost_bytes;
    progress.journal_bytes -= batch->value.size();
    transaction.erase(schema_.journal, key_of(last_of(*batch)));
  }
}

bool Journal::needs_trim(const Transaction& transaction, const Progress& progress,
                         Seconds now) const {
  return first_expendable(transaction, progress, now).has_value();
}

std::optional<Entry> Journal::first_expendable(const Transaction& transaction,
                                               const Progress& progress, Seconds now) const {
  const auto first = Cursor(transaction, schema_.journal).seek({});
  if (!first) return std::nullopt;
  const BatchHead head = Batch::peek(first->value);
  const bool too_large = progress.journal_bytes > options_.journal_bytes;
  const bool too_old =
      has_passed(now, std::max<Seconds>(after(head.lease_time, max_age()), kept_until_));
  if (last_of(*first) > progress.compacted || !(too_large || too_old)) return std::nullopt;
  return first;
}

Seq Journal::oldest() const {
  const Transaction transaction = schema_.read();
  const auto first = Cursor(transaction, schema_.journal).seek({});
  return first ? Batch::peek(first->value).first : schema_.progress(transaction).head + 1;
}

void Journal::scan(Seq after, Seq last, const BatchVisitor& visit) const {
  while (after < last) {
    const std::vector<Buffer> copies = copy_some(after, last);
    if (copies.empty()) return;
    for (const Buffer& copy : copies) {
      const Batch batch(copy);
      if (batch.head().last() <= after) throw Corruption("the journal is out of order");
      if (!visit(batch)) return;
      after = batch.head().last();
    }
  }
}

bool Journal::scan_uncompacted(const Progress& progress, const BatchVisitor& visit) const {
  Seq reached = progress.compacted;
  scan(progress.compacted, progress.head, [&](const Batch& batch) {
    if (batch.head().first != reached + 1) return false;
    reached = batch.head().last();
    return visit(batch);
  });
  return reached == progress.head;
}

std::vector<Buffer> Journal::copy_some(Seq after, Seq last) const {
  const Transaction transaction = schema_.read();
  Cursor cursor(transaction, schema_.journal);
  std::vector<Buffer> copies;
  size_t copied = 0;
  for (auto entry = cursor.seek(key_of(after + 1)); entry; entry = cursor.next()) {
    copies.emplace_back(entry->value.begin(), entry->value.end());
    copied += entry->value.size();
    if (copied >= journal_bytes_per_read || last_of(*entry) >= last) break;
  }
  schema_.resident.note_read(copied);
  return copies;
}

}  // namespace leasehold::db

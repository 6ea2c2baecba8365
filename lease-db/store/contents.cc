#include "lease-db/store/contents.h"

#include <fmt/core.h>

#include "lease-db/store/failure.h"

namespace leasehold::db {
namespace {

constexpr size_t rows_per_backlog_look = 512;

// Visits the rows of `range`, with the later of the two for an address that `recent` has too.
bool merge(const Rows& rows, Range range, const RowCopies& recent, const Store::RowVisitor& visit) {
  if (recent.empty()) return rows.scan(range, visit);
  auto next = recent.begin();
  const auto visit_recent = [&] {
    const Row row = *next;
    ++next;
    return visit(row.seq, row.change);
  };
  const bool wants_more = rows.scan(range, [&](Seq seq, Change row) {
    const Address address = row.head().address;
    while (next != recent.end() && (*next).address() < address) {
      if (!visit_recent()) return false;
    }
    if (next != recent.end() && (*next).address() == address) {
      if ((*next).seq > seq) return visit_recent();
      ++next;
    }
    return visit(seq, row);
  });
  if (!wants_more) return false;
  while (next != recent.end()) {
    if (!visit_recent()) return false;
  }
  return true;
}

}  // namespace

Contents::Contents(Environment environment, const LogOpener& open_log, const StoreOptions& options)
    : schema(std::move(environment)),
      journal(schema, options),
      log(open_log(schema.log_state(schema.read()))) {
  const Progress progress = schema.progress();
  const LogState state = schema.log_state(schema.read());
  queue.restart(state.checkpoint, progress);
  backlog.replay(journal, progress, state.checkpoint);
  if (state.is_in_use()) recover_log(state);
}

// A record is written only once the one before it is on the disk. So the last may be torn, and was
// then never acknowledged, but a gap is damage.
void Contents::recover_log(const LogState& state) {
  for (const auto& [number, body] : log.read(state)) {
    const CommitQueue::Tip tip = queue.tip();
    if (number != tip.commit + 1) {
      throw LogCorruption(fmt::format("has lost commits {} to {}", tip.commit + 1, number - 1));
    }
    auto commit = std::make_shared<const Commit>(Commit::decode(number, body));
    if (!commit->batch.empty() && Batch::peek(commit->batch).first != tip.head + 1)
      throw LogCorruption(fmt::format("does not go on from event {}", tip.head));
    queue.push(std::move(commit));
  }
}

// The backlog is read first: what leaves it is in the rows by then.
void Contents::scan_rows(std::span<const Range> ranges, const Store::RowVisitor& visit) {
  RowCopies recent;
  for (const Range range : ranges) {
    for (std::optional from = range.first; from; recent.clear()) {
      const Range rest{*from, range.last};
      from = backlog.with_table(
          [&](const Memtable& table) { return table.copy(rest, rows_per_backlog_look, recent); });
      const Range covered{rest.first, from ? Address(from->bits() - 1) : rest.last};
      if (!merge(rows, covered, recent, visit)) return;
    }
  }
}

bool Contents::scan_events(Seq after, const Store::EventVisitor& visit) const {
  const Seq last = queue.tip().head;
  bool stopped = false;
  const auto visit_batch = [&](const Batch& batch) {
    if (batch.head().first > after + 1) return false;
    stopped = !batch.for_each([&](Seq seq, Change change) {
      return seq <= after || visit(++after, batch.head().stamp(), change);
    });
    return !stopped && after < last;
  };
  while (after < last && !stopped) {
    const Seq reached = after;
    for (const auto& commit : queue.after_event(after)) {
      if (!visit_batch(Batch(commit->batch))) break;
    }
    if (after == reached) journal.scan(after, last, visit_batch);
    if (after == reached) return false;
  }
  return true;
}

Contents::Snapshot Contents::snapshot(Commits queued) const {
  Transaction transaction = schema.read();
  const uint64_t checkpoint = schema.log_state(transaction).checkpoint;
  queue.await(checkpoint);  // so that no document is seen before the changes of its commit
  std::erase_if(queued, [&](const auto& commit) { return commit->number <= checkpoint; });
  return {std::move(transaction), std::move(queued)};
}

void Contents::scan_documents(std::string_view key_prefix,
                              const Store::DocumentVisitor& visit) const {
  if (key_prefix.size() > Environment::max_key_size) return;
  for (std::optional<std::string> from(key_prefix); from;) {
    DocumentSlice slice;
    {
      const Snapshot now = snapshot(queue.with_documents());
      slice = read_documents(schema, now.transaction, key_prefix, *from);
      for (const auto& commit : now.later) commit->documents.apply(key_prefix, *from, slice);
    }
    for (const auto& [key, value] : slice.documents) {
      schema.resident.note_read(value.size());
      visit(key, value);
    }
    from = std::move(slice.next);
  }
}

std::optional<std::string> Contents::document(std::string_view key) const {
  const Snapshot now = snapshot(queue.with_documents());
  for (auto commit = now.later.rbegin(); commit != now.later.rend(); ++commit) {
    const auto& edits = (*commit)->documents.all();
    if (const auto edit = edits.find(key); edit != edits.end()) return edit->second;
  }
  return read_document(schema, now.transaction, key);
}

}  // namespace leasehold::db

#include "lease-db/store.h"

#include <fmt/core.h>

#include "lease-db/store/audit.h"
#include "lease-db/store/directory.h"
#include "lease-db/store/dump.h"
#include "lease-db/store/failure.h"
#include "lease-db/store/replacement.h"
#include "lease-db/store/tail.h"
#include "lease-db/store/writer.h"

namespace leasehold {
namespace {

// Address space only: the file grows as it is used.
uint64_t map_bytes(const StoreOptions& options) {
  return options.row_bytes + 2 * std::min(options.journal_bytes, uint64_t{1} << 40);
}

std::string_view remedy(const db::Failure& failure) {
  switch (failure.code()) {
    case EACCES:
    case EPERM:
    case EROFS:
    case ENOTDIR: return "; set data-dir to a directory that this user may write";
    case ENOSPC:
    case EDQUOT: return "; free some space on that disk";
    default: return "";
  }
}

// Runs `action`, and gives what the store's parts throw a place and a remedy.
template <class Action>
auto explained(const std::string& directory, Action action) {
  try {
    return action();
  } catch (const db::Damage& damage) {
    throw Error(fmt::format(
        "{}/data.mdb: the store is damaged: {}; restore a backup, or move the directory aside to "
        "start with no leases",
        directory, damage.what()));
  } catch (const db::Failure& failure) {
    throw Error(fmt::format("{}: {}{}", directory, failure.what(), remedy(failure)));
  }
}

}  // namespace

class Store::Impl {
 public:
  Impl(const std::string& where, StoreOptions options)
      : path(where),
        directory(where),
        schema(directory.open(map_bytes(options))),
        journal(schema, options),
        rows(schema),
        max_backlog(options.max_backlog) {
    restart_writer();
    rows.verify();
    db::scan_documents(schema, "", [](std::string_view, std::string_view) {});
    was_restored = schema.adopt_backup();
    schema.resident.shed();
  }

  void restart_writer() {
    writer.reset();
    writer = std::make_unique<db::Writer>(schema, journal, rows, max_backlog);
  }

  db::Progress progress() const {
    return explained(path, [&] { return schema.progress(); });
  }

  const std::string path;
  const db::Directory directory;
  const db::Schema schema;
  const db::Journal journal;
  const db::Rows rows;
  const size_t max_backlog;
  std::unique_ptr<db::Writer> writer;
  bool was_restored = false;
};

Store::Store(const std::string& directory, StoreOptions options)
    : impl_(explained(directory, [&] { return std::make_unique<Impl>(directory, options); })) {}

Store::~Store() = default;

void Store::stage(Change change) {
  explained(impl_->path, [&] { impl_->writer->stage(change); });
}

void Store::stage_document(std::string key, std::optional<std::string> value) {
  impl_->writer->stage_document(std::move(key), std::move(value));
}

size_t Store::staged_bytes() const { return impl_->writer->staged_bytes(); }

bool Store::commit(Stamp now) {
  return explained(impl_->path, [&] { return impl_->writer->commit(now); });
}

Store::StagedChanges Store::staged_changes() {
  return explained(impl_->path, [&] { return impl_->writer->staged_changes(); });
}

void Store::discard_staged() {
  if (staged_bytes() != 0) explained(impl_->path, [&] { impl_->restart_writer(); });
}

bool Store::replace(const Origin& origin, const std::function<void(const Filling&)>& fill) {
  return explained(impl_->path, [&] {
    discard_staged();
    if (!db::replace(impl_->schema, impl_->rows, origin, fill)) return false;
    impl_->restart_writer();
    return true;
  });
}

bool Store::needs_upkeep(Stamp now) const {
  return explained(impl_->path, [&] {
    const db::Transaction transaction = impl_->schema.read();
    const db::Progress progress = impl_->schema.progress(transaction);
    return db::Backlog::is_due(progress, now.lease_time) ||
           impl_->journal.needs_trim(transaction, progress, now.lease_time);
  });
}

void Store::scan_rows(Range range, const RowVisitor& visit) const { scan_rows({&range, 1}, visit); }

void Store::scan_rows(std::span<const Range> ranges, const RowVisitor& visit) const {
  explained(impl_->path,
            [&] { db::Tail(impl_->schema, impl_->journal, ranges).merge(impl_->rows, visit); });
}

bool Store::scan_events(Seq after, const EventVisitor& visit) const {
  const Seq last = head();
  bool stopped = false;
  const auto visit_batch = [&](const db::Batch& batch) {
    if (batch.head().first > after + 1) return false;
    stopped = !batch.for_each([&](db::Place place, Change change) {
      return place.seq() <= after || visit(++after, batch.head().stamp(), change);
    });
    return !stopped;
  };
  explained(impl_->path, [&] { impl_->journal.scan(after, last, visit_batch); });
  return stopped || after >= last;
}

void Store::scan_documents(std::string_view key_prefix, const DocumentVisitor& visit) const {
  explained(impl_->path, [&] { db::scan_documents(impl_->schema, key_prefix, visit); });
}

std::optional<std::string> Store::document(std::string_view key) const {
  return explained(impl_->path, [&] { return db::read_document(impl_->schema, key); });
}

Seq Store::head() const { return impl_->progress().head; }

Seq Store::oldest() const {
  return explained(impl_->path, [&] { return impl_->journal.oldest(); });
}

Stamp Store::last_stamp() const {
  const db::Progress progress = impl_->progress();
  return {progress.wall_ms, progress.lease_time};
}

size_t Store::backlog() const { return impl_->progress().backlog(); }

std::string Store::stream() const {
  return explained(impl_->path, [&] { return impl_->schema.stream(); });
}

bool Store::was_restored() const { return impl_->was_restored; }

bool Store::is_file_gone() const { return impl_->directory.has_lost(impl_->schema.environment); }

void Store::dump(const DumpSender& send) const {
  try {
    explained(impl_->path, [&] { db::dump(impl_->schema, send); });
  } catch (const Error& error) {
    Buffer record;
    db::append_record(record, db::Record::failure, {{}, bytes_of(error.what())});
    send(record);
  }
}

StoreSummary Store::verify() const {
  return explained(impl_->path, [&] {
    if (is_file_gone()) {
      throw db::Failure(
          "data.mdb has been deleted or replaced; run `leasectl backup` before the server stops",
          ENOENT);
    }
    return db::audit(impl_->schema);
  });
}

}  // namespace leasehold

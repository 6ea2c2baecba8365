#include "lease-db/store.h"

#include <fmt/core.h>

#include "lease-db/store/audit.h"
#include "lease-db/store/directory.h"
#include "lease-db/store/dump.h"
#include "lease-db/store/failure.h"
#include "lease-db/store/staging.h"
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
  } catch (const db::Corruption& corruption) {
    throw Error(corruption.explain(
        directory + "/data.mdb",
        "restore a backup, or move the directory aside to start with no leases"));
  } catch (const db::Failure& failure) {
    throw Error(fmt::format("{}: {}{}", directory, failure.what(), remedy(failure)));
  }
}

[[noreturn]] void advise_restart(const db::LogCorruption& corruption) {
  throw db::Failure(
      fmt::format("{}; restart the server, as a clean stop needs no log", corruption.what()), EIO);
}

db::Environment open_database(const db::Directory& directory, const StoreOptions& options) {
  db::Environment environment = directory.open(map_bytes(options));
  if (!directory.is_log_abandoned()) return environment;
  db::Schema schema(std::move(environment));
  schema.abandon_log();
  directory.remove_abandoned_log();
  return std::move(schema.environment);
}

}  // namespace

class Store::Impl {
 public:
  Impl(const std::string& where, StoreOptions options)
      : path(where),
        directory(where),
        contents(open_database(directory, options),
                 std::bind_front(&db::Directory::open_log, &directory), options),
        writer(contents, options) {
    contents.rows.verify();
    contents.scan_documents("", [](std::string_view, std::string_view) {});
    was_restored = contents.schema.adopt_backup();
    writer.begin_log();
    contents.schema.resident.shed();
  }

  const std::string path;
  const db::Directory directory;
  db::Contents contents;
  db::StoreWriter writer;
  db::Staging staging{contents};
  bool was_restored = false;
};

Store::Store(const std::string& directory, StoreOptions options)
    : impl_(explained(directory, [&] { return std::make_unique<Impl>(directory, options); })) {}

Store::~Store() = default;

void Store::stage_all(Bytes changes) { impl_->staging.add(changes); }

void Store::stage_document(std::string key, std::optional<std::string> value) {
  impl_->staging.add_document(std::move(key), std::move(value));
}

size_t Store::staged_bytes() const { return impl_->staging.bytes(); }

bool Store::commit(Stamp now) {
  return explained(impl_->path, [&] {
    if (!impl_->writer.commit(impl_->staging.take_commit(now))) return false;
    discard_staged();
    return true;
  });
}

bool Store::close() {
  return explained(impl_->path, [&] { return impl_->writer.close(); });
}

bool Store::upkeep(Stamp now) {
  return explained(impl_->path, [&] { return impl_->writer.upkeep(now); });
}

bool Store::needs_upkeep(Stamp now) const {
  return explained(impl_->path, [&] { return impl_->writer.needs_upkeep(now.lease_time); });
}

bool Store::is_log_filling() const { return impl_->writer.is_log_filling(); }

Store::StagedChanges Store::staged_changes() {
  return {explained(impl_->path, [&] { return impl_->staging.changes(); }), impl_->staging.count()};
}

void Store::discard_staged() { impl_->staging.clear(); }

bool Store::replace(const Origin& origin, const std::function<void(const Filling&)>& fill) {
  discard_staged();
  return explained(impl_->path, [&] { return impl_->writer.replace(origin, fill); });
}

void Store::scan_rows(Range range, const RowVisitor& visit) const { scan_rows({&range, 1}, visit); }

void Store::scan_rows(std::span<const Range> ranges, const RowVisitor& visit) const {
  explained(impl_->path, [&] { impl_->contents.scan_rows(ranges, visit); });
}

bool Store::scan_events(Seq after, const EventVisitor& visit) const {
  return explained(impl_->path, [&] { return impl_->contents.scan_events(after, visit); });
}

void Store::scan_documents(std::string_view key_prefix, const DocumentVisitor& visit) const {
  explained(impl_->path, [&] { impl_->contents.scan_documents(key_prefix, visit); });
}

std::optional<std::string> Store::document(std::string_view key) const {
  return explained(impl_->path, [&] { return impl_->contents.document(key); });
}

Seq Store::head() const { return impl_->contents.queue.tip().head; }

Seq Store::oldest() const {
  return explained(impl_->path, [&] { return impl_->contents.journal.oldest(); });
}

Stamp Store::last_stamp() const { return impl_->contents.queue.tip().stamp; }

size_t Store::backlog() const { return impl_->writer.backlog(); }

std::string Store::stream() const {
  return explained(impl_->path, [&] { return impl_->contents.schema.stream(); });
}

void Store::keep_events_until(Seconds time) { impl_->contents.journal.keep_until(time); }

Seconds Store::journal_age() const { return impl_->contents.journal.max_age(); }

bool Store::was_restored() const { return impl_->was_restored; }

bool Store::is_file_gone() const {
  return impl_->directory.has_lost(db::data_file, impl_->contents.schema.environment.descriptor());
}

bool Store::is_log_gone() const {
  return impl_->directory.has_lost(db::log_file, impl_->contents.log.descriptor());
}

void Store::dump(const DumpSender& send) const {
  try {
    explained(impl_->path, [&] { db::dump(impl_->contents, db::Secrets::left_out, send); });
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
    if (is_log_gone()) advise_restart(db::LogCorruption("has been deleted or replaced"));
    try {
      return db::audit(impl_->contents);
    } catch (const db::LogCorruption& corruption) {
      advise_restart(corruption);
    }
  });
}

}  // namespace leasehold

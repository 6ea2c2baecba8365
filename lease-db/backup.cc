#include "lease-db/backup.h"

#include <fmt/core.h>

#include <algorithm>

#include "lease-db/store/audit.h"
#include "lease-db/store/batch.h"
#include "lease-db/store/draft_file.h"
#include "lease-db/store/dump.h"
#include "lease-db/store/failure.h"

namespace leasehold {
namespace {

using db::Record;

constexpr uint64_t backup_map_bytes = uint64_t{256} << 30;  // address space only
constexpr size_t bytes_per_commit = 1 << 20;
constexpr uint64_t empty_store_bytes = 128 << 10;

[[noreturn]] void refuse_dump() {
  throw Error(
      "what the server sent is not a store in a format that this leasectl knows; use the leasectl "
      "of the server's release");
}

template <class T>
T value_as(Bytes value) {
  if (value.size() != sizeof(T)) refuse_dump();
  return load<T>(value.data());
}

db::Environment create_database(const db::DraftFile& draft) {
  draft.require_room(empty_store_bytes);
  db::Environment environment(draft.path(), MDB_NOSUBDIR | MDB_NOLOCK | MDB_NOSYNC,
                              backup_map_bytes);
  db::Schema::create(environment);
  return environment;
}

template <class Action>
auto explained_for_backup(const std::string& path, Action action) {
  try {
    return action();
  } catch (const db::Corruption& corruption) {
    throw Error(fmt::format("{}: not written: the copy is damaged: {}; run `leasectl verify`", path,
                            corruption.what()));
  } catch (const Error& error) {
    throw Error(fmt::format("{}: not written: {}", path, error.what()));
  }
}

}  // namespace

class BackupWriter::Impl {
 public:
  explicit Impl(const std::string& path)
      : draft_(path), schema_(std::in_place, create_database(draft_)) {}

  void add(Bytes piece) {
    pending_.insert(pending_.end(), piece.begin(), piece.end());
    if (pending_.size() >= bytes_per_commit) write_pending();
  }

  Result finish() {
    write_pending();
    if (!end_ || !pending_.empty()) throw Error("the server's answer was cut short; try again");
    schema_.reset();
    const Result result{db::audit_file(draft_.path()), std::filesystem::file_size(draft_.path()),
                        end_->damaged_batches};
    draft_.publish();
    return result;
  }

 private:
  void write_pending() {
    // A value may leave half of its pages empty.
    draft_.require_room(2 * pending_.size());
    db::Transaction transaction(schema_->environment, db::Access::write);
    Bytes rest = pending_;
    while (rest.size() >= sizeof(db::RecordHead)) {
      const auto head = load<db::RecordHead>(rest.data());
      if (head.kind < Record::begin || head.kind > Record::failure || end_) refuse_dump();
      const Bytes body = rest.subspan(sizeof head);
      const size_t size = size_t{head.key_size} + head.value_size;
      if (body.size() < size) break;
      write(transaction, head.kind,
            {body.first(head.key_size), body.subspan(head.key_size, head.value_size)});
      rest = body.subspan(size);
    }
    transaction.commit();
    pending_.erase(pending_.begin(), pending_.end() - std::ssize(rest));
  }

  void write(db::Transaction& transaction, Record kind, db::Entry entry) {
    switch (kind) {
      case Record::begin: return begin(transaction, value_as<uint32_t>(entry.value));
      case Record::row: return append(transaction, schema_->rows, entry);
      case Record::document: return append(transaction, schema_->documents, entry);
      case Record::batch: return append_batch(transaction, entry);
      case Record::end: return end(transaction, value_as<db::DumpEnd>(entry.value));
      case Record::failure: throw Error(std::string(text_of(entry.value)));
    }
  }

  void begin(db::Transaction& transaction, uint32_t format) {
    if (format < 1 || format > Store::format_version) refuse_dump();
    // The release that is backed up must be able to open it. Both formats have the same tables.
    if (format == 1) schema_->mark_as_format_1(transaction);
    transaction.clear(schema_->rows);
    transaction.clear(schema_->documents);
    clear_journal(transaction);
  }

  static void append(db::Transaction& transaction, db::DbTable table, db::Entry entry) {
    db::Cursor cursor(transaction, table);
    std::ranges::copy(entry.value, cursor.put(entry.key, entry.value.size(), MDB_APPEND).begin());
  }

  void append_batch(db::Transaction& transaction, db::Entry entry) {
    const db::BatchHead head = db::Batch::peek(entry.value);
    if (head.first != journal_last_ + 1) clear_journal(transaction);
    append(transaction, schema_->journal, entry);
    journal_last_ = head.last();
    journal_bytes_ += entry.value.size();
  }

  void end(db::Transaction& transaction, db::DumpEnd end) {
    if (journal_last_ != end.progress.head) clear_journal(transaction);
    end.progress.journal_bytes = journal_bytes_;
    schema_->put_progress(transaction, end.progress);
    schema_->mark_as_backup(transaction);
    end_ = end;
  }

  void clear_journal(db::Transaction& transaction) {
    transaction.clear(schema_->journal);
    journal_last_ = journal_bytes_ = 0;
  }

  db::DraftFile draft_;
  std::optional<db::Schema> schema_;
  Buffer pending_;
  Seq journal_last_ = 0;
  uint64_t journal_bytes_ = 0;
  std::optional<db::DumpEnd> end_;
};

BackupWriter::BackupWriter(const std::string& path)
    : path_(path),
      impl_(explained_for_backup(path, [&] { return std::make_unique<Impl>(path); })) {}

BackupWriter::~BackupWriter() = default;

void BackupWriter::add(Bytes piece) {
  explained_for_backup(path_, [&] { impl_->add(piece); });
}

BackupWriter::Result BackupWriter::finish() {
  return explained_for_backup(path_, [&] { return impl_->finish(); });
}

}  // namespace leasehold

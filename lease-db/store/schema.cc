#include "lease-db/store/schema.h"

#include <fmt/core.h>

#include <random>

#include "lease-db/store/checksum.h"

namespace leasehold::db {
namespace {

std::string random_name() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random());
}

Bytes get_meta(const Transaction& transaction, DbTable meta, const char* name) {
  const auto value = transaction.get(meta, bytes_of(name));
  if (!value) throw Corruption(fmt::format("its {} record is missing", name));
  return verified({bytes_of(name), *value}, "a record of the meta table");
}

template <class T>
T get_meta_as(const Transaction& transaction, DbTable meta, const char* name) {
  const Bytes value = get_meta(transaction, meta, name);
  if (value.size() != sizeof(T)) throw Corruption(fmt::format("its {} record is malformed", name));
  return load<T>(value.data());
}

void put_meta(Transaction& transaction, DbTable meta, const char* name, Bytes value) {
  Cursor cursor(transaction, meta);
  put_checksummed(cursor, bytes_of(name), value);
}

void require_known_format(uint32_t format) {
  if (format >= 1 && format <= Store::format_version) return;
  throw Failure(fmt::format("the store has format {}, and this Leasehold reads format {}; run the "
                            "newer Leasehold that wrote it, or restore a backup",
                            format, Store::format_version),
                MDB_VERSION_MISMATCH);
}

}  // namespace

void Schema::create(const Environment& environment) {
  Transaction transaction(environment, Access::write);
  for (const char* name : {"journal", "leases", "documents"}) transaction.open(name, MDB_CREATE);
  const DbTable table = transaction.open("meta", MDB_CREATE);
  put_meta(transaction, table, "format", object_bytes(Store::format_version));
  put_meta(transaction, table, "stream", bytes_of(random_name()));
  put_meta(transaction, table, "progress", object_bytes(Progress{}));
  put_meta(transaction, table, "log", object_bytes(LogState{}));
  transaction.commit();
}

Schema::Schema(Environment opened) : environment(std::move(opened)) {
  Transaction transaction = read();
  meta = transaction.open("meta", 0);
  require_known_format(get_meta_as<uint32_t>(transaction, meta, "format"));
  journal = transaction.open("journal", 0);
  rows = transaction.open("leases", 0);
  documents = transaction.open("documents", 0);
  get_meta(transaction, meta, "stream");
  resident.locate(*transaction.get(meta, bytes_of("format")));
  transaction.commit();  // keeps the tables open
}

Progress Schema::progress(const Transaction& transaction) const {
  return get_meta_as<Progress>(transaction, meta, "progress");
}

void Schema::put_progress(Transaction& transaction, const Progress& progress) const {
  put_meta(transaction, meta, "progress", object_bytes(progress));
}

LogState Schema::log_state(const Transaction& transaction) const {
  if (get_meta_as<uint32_t>(transaction, meta, "format") == 1) return {};
  return get_meta_as<LogState>(transaction, meta, "log");
}

void Schema::put_log_state(Transaction& transaction, const LogState& state) const {
  put_meta(transaction, meta, "format", object_bytes(Store::format_version));
  put_meta(transaction, meta, "log", object_bytes(state));
}

void Schema::mark_as_format_1(Transaction& transaction) const {
  put_meta(transaction, meta, "format", object_bytes(uint32_t{1}));
  transaction.erase(meta, bytes_of("log"));
}

std::string Schema::stream() const {
  return std::string(text_of(get_meta(read(), meta, "stream")));
}

void Schema::put_stream(Transaction& transaction, std::string_view stream) const {
  put_meta(transaction, meta, "stream", bytes_of(stream));
}

void Schema::mark_as_backup(Transaction& transaction) const {
  put_meta(transaction, meta, "backup", {});
}

void Schema::abandon_log() const {
  Transaction transaction(environment, Access::write);
  if (!log_state(transaction).is_in_use()) return;
  put_log_state(transaction, {});
  mark_as_backup(transaction);
  transaction.commit();
}

// The name is drawn now, not when the backup is made, since one backup may be restored twice.
bool Schema::adopt_backup() const {
  if (!read().get(meta, bytes_of("backup"))) return false;
  Transaction transaction(environment, Access::write);
  put_stream(transaction, random_name());
  transaction.erase(meta, bytes_of("backup"));
  transaction.commit();
  return true;
}

uint64_t Schema::live_bytes() const {
  const Transaction transaction = read();
  uint64_t pages = 0;
  for (const DbTable table : {meta, journal, rows, documents}) pages += transaction.pages(table);
  return pages * environment.page_bytes();
}

}  // namespace leasehold::db

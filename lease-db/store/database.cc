#include "lease-db/store/database.h"

#include "lease-db/store/failure.h"

namespace leasehold::db {
namespace {

constexpr unsigned max_tables = 8;

MDB_val to_lmdb(Bytes bytes) { return {bytes.size(), const_cast<uint8_t*>(bytes.data())}; }

std::span<uint8_t> from_lmdb(MDB_val value) {
  return {static_cast<uint8_t*>(value.mv_data), value.mv_size};
}

}  // namespace

Environment::Environment(const std::string& path, unsigned flags, uint64_t map_bytes) {
  MDB_env* made = nullptr;
  check(mdb_env_create(&made), "set up LMDB");
  handle_.reset(made);
  check(mdb_env_set_maxdbs(made, max_tables), "set up LMDB");
  check(mdb_env_set_maxreaders(made, max_readers), "set up LMDB");
  check(mdb_env_set_mapsize(made, map_bytes), "set up LMDB");
  check(mdb_env_open(made, path.c_str(), flags, 0640), "open the database");
}

int Environment::descriptor() const {
  int number = -1;
  check(mdb_env_get_fd(handle(), &number), "find the database's file");
  return number;
}

uint64_t Environment::page_bytes() const {
  MDB_stat statistics{};
  check(mdb_env_stat(handle(), &statistics), "measure the database");
  return statistics.ms_psize;
}

uint64_t Environment::high_water_bytes() const {
  MDB_envinfo info{};
  check(mdb_env_info(handle(), &info), "measure the database");
  return (info.me_last_pgno + 1) * page_bytes();
}

Transaction::Transaction(const Environment& environment, Access access) {
  MDB_txn* begun = nullptr;
  const unsigned flags = access == Access::read ? MDB_RDONLY : 0;
  check(mdb_txn_begin(environment.handle(), nullptr, flags, &begun), "begin a transaction");
  handle_.reset(begun);
}

DbTable Transaction::open(const char* name, unsigned flags) {
  DbTable table = 0;
  check(mdb_dbi_open(handle(), name, flags, &table), std::string("open the table ") + name);
  return table;
}

uint64_t Transaction::pages(DbTable table) const {
  MDB_stat statistics{};
  check(mdb_stat(handle(), table, &statistics), "measure a table");
  return statistics.ms_branch_pages + statistics.ms_leaf_pages + statistics.ms_overflow_pages;
}

std::optional<Bytes> Transaction::get(DbTable table, Bytes key) const {
  MDB_val wanted = to_lmdb(key);
  MDB_val value{};
  const int code = mdb_get(handle(), table, &wanted, &value);
  if (code == MDB_NOTFOUND) return std::nullopt;
  check(code, "read");
  return from_lmdb(value);
}

void Transaction::erase(DbTable table, Bytes key) {
  MDB_val unwanted = to_lmdb(key);
  const int code = mdb_del(handle(), table, &unwanted, nullptr);
  if (code != MDB_NOTFOUND) check(code, "erase");
}

void Transaction::clear(DbTable table) { check(mdb_drop(handle(), table, 0), "erase"); }

void Transaction::commit() { check(mdb_txn_commit(handle_.release()), "commit"); }

Cursor::Cursor(const Transaction& transaction, DbTable table) {
  MDB_cursor* opened = nullptr;
  check(mdb_cursor_open(transaction.handle(), table, &opened), "open a cursor");
  handle_.reset(opened);
}

std::span<uint8_t> Cursor::put(Bytes key, size_t size, unsigned flags) {
  MDB_val place = to_lmdb(key);
  MDB_val value{size, nullptr};
  check(mdb_cursor_put(handle_.get(), &place, &value, flags | MDB_RESERVE), "write");
  return from_lmdb(value);
}

std::optional<Entry> Cursor::move(MDB_cursor_op operation, Bytes key) {
  MDB_val found = to_lmdb(key);
  MDB_val value{};
  const int code = mdb_cursor_get(handle_.get(), &found, &value, operation);
  if (code == MDB_NOTFOUND) return std::nullopt;
  check(code, "read");
  return Entry{from_lmdb(found), from_lmdb(value)};
}

}  // namespace leasehold::db

#pragma once

#include <lmdb.h>

#include <memory>

#include "base/bytes.h"

// Ownership and exceptions for LMDB's handles. Bytes that come out are valid until their
// transaction ends or writes.

namespace leasehold::db {

using DbTable = MDB_dbi;

struct Entry {
  Bytes key;
  Bytes value;
};

class Environment {
 public:
  Environment(const std::string& path, unsigned flags, uint64_t map_bytes);

  MDB_env* handle() const { return handle_.get(); }
  int descriptor() const;
  uint64_t page_bytes() const;
  // The end of the last page that was ever allocated.
  uint64_t high_water_bytes() const;

  static constexpr unsigned max_readers = 1000;
  static constexpr size_t max_key_size = 511;

 private:
  std::unique_ptr<MDB_env, void (*)(MDB_env*)> handle_{nullptr, mdb_env_close};
};

enum class Access : uint8_t { read, write };

// Aborts unless it was committed.
class Transaction {
 public:
  Transaction(const Environment& environment, Access access);

  MDB_txn* handle() const { return handle_.get(); }
  DbTable open(const char* name, unsigned flags);
  uint64_t pages(DbTable table) const;
  std::optional<Bytes> get(DbTable table, Bytes key) const;
  void erase(DbTable table, Bytes key);
  void clear(DbTable table);
  void commit();

 private:
  std::unique_ptr<MDB_txn, void (*)(MDB_txn*)> handle_{nullptr, mdb_txn_abort};
};

// Must go before its transaction ends.
class Cursor {
 public:
  Cursor(const Transaction& transaction, DbTable table);

  // The first entry whose key is not less than `key`.
  std::optional<Entry> seek(Bytes key) {
    return move(key.empty() ? MDB_FIRST : MDB_SET_RANGE, key);
  }
  std::optional<Entry> next() { return move(MDB_NEXT, {}); }
  // Sets `key` to a value of `size` bytes, which the caller fills in.
  std::span<uint8_t> put(Bytes key, size_t size, unsigned flags = 0);

 private:
  std::optional<Entry> move(MDB_cursor_op operation, Bytes key);

  std::unique_ptr<MDB_cursor, void (*)(MDB_cursor*)> handle_{nullptr, mdb_cursor_close};
};

}  // namespace leasehold::db

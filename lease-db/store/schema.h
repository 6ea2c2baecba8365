#pragma once

#include "lease-db/store/database.h"
#include "lease-db/store/progress.h"
#include "lease-db/store/resident_pages.h"

namespace leasehold::db {

// An open database and its tables. All of it may be shared between threads.
struct Schema {
  // Writes the tables of a store with no events.
  static void create(const Environment& environment);
  // Refuses a newer format.
  explicit Schema(Environment opened);

  Transaction read() const { return {environment, Access::read}; }
  Progress progress(const Transaction& transaction) const;
  Progress progress() const { return progress(read()); }
  void put_progress(Transaction& transaction, const Progress& progress) const;
  LogState log_state(const Transaction& transaction) const;
  // This is also all that a database of format 1 needs to become one of format 2.
  void put_log_state(Transaction& transaction, const LogState& state) const;
  void mark_as_format_1(Transaction& transaction) const;
  std::string stream() const;
  void put_stream(Transaction& transaction, std::string_view stream) const;
  void mark_as_backup(Transaction& transaction) const;
  // Makes a backup of a database that needs a log, since it goes back in time as one does.
  void abandon_log() const;
  // If this is a backup, makes it a store with a stream of its own.
  bool adopt_backup() const;
  // The bytes of the pages that hold data.
  uint64_t live_bytes() const;

  Environment environment;
  mutable ResidentPages resident{environment};
  DbTable meta = 0;
  DbTable journal = 0;
  DbTable rows = 0;
  DbTable documents = 0;
};

}  // namespace leasehold::db

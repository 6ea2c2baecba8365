#pragma once

#include "lease-db/store/backlog.h"
#include "lease-db/store/log_file.h"

namespace leasehold::db {

// All that is committed: the database, and in memory what its log and its journal add. Any thread
// may read it.
struct Contents {
  using LogOpener = std::function<Descriptor(const LogState&)>;

  // Recovers the log's commits and the backlog, and writes nothing.
  Contents(Environment environment, const LogOpener& open_log, const StoreOptions& options);

  // See the Store's functions of the same names.
  void scan_rows(std::span<const Range> ranges, const Store::RowVisitor& visit);
  bool scan_events(Seq after, const Store::EventVisitor& visit) const;
  void scan_documents(std::string_view key_prefix, const Store::DocumentVisitor& visit) const;
  std::optional<std::string> document(std::string_view key) const;

  // The store as of one commit: a transaction, and the commits that come after what it sees.
  struct Snapshot {
    Transaction transaction;
    Commits later;
  };
  // `queued` is what the caller has just taken from the queue.
  Snapshot snapshot(Commits queued) const;

  const Schema schema;
  Journal journal;
  const Rows rows{schema};
  LogFile log;
  CommitQueue queue;
  Backlog backlog{queue};

 private:
  void recover_log(const LogState& state);
};

}  // namespace leasehold::db

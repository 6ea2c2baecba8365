#pragma once

#include "lease-db/store/contents.h"

namespace leasehold::db {

// When and how fast the backlog is written into the rows.
//
// Changes gather until there are enough to be worth a pass. The pass then moves through them in
// address order, a slice in each transaction, while the next ones gather. It writes each page of
// the rows once however many of that page's addresses changed, so a dense pass is a cheap one. It
// passes over an address that has changed again, which a later pass would only overwrite.
class Compaction {
 public:
  enum class Pace : uint8_t { even, at_once };

  Compaction(Contents& contents, const StoreOptions& options);

  // Of the backlog, in changes.
  size_t limit() const { return limit_; }
  bool is_due(const Progress& progress, Seconds now) const;

  // Compacts the slice that is due, if one is. The transaction must go on to journal every commit
  // that is in the queue afterwards, since one of those may be why an address was passed over.
  // Returns the count of rows that it has left behind the pass.
  size_t compact(Transaction& transaction, Progress& progress, Seconds now, Pace pace) const;
  // Once that transaction is committed.
  void committed(const Progress& progress, size_t passed);

 private:
  bool should_begin_pass(const Progress& progress, Seconds now) const;
  // The rows by which the pass lags, as the changes since its start and as the clock have it.
  size_t owed_to_changes(const Progress& progress) const;
  size_t owed_to_time(const Progress& progress, Seconds now) const;
  size_t owed(double share_due) const;
  size_t small_slice(const Transaction& transaction) const;
  size_t table_size() const;

  Contents& contents_;
  const size_t limit_;
  size_t passed_ = 0;  // by the present pass
};

}  // namespace leasehold::db

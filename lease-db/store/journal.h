#pragma once

#include "lease-db/store/batch.h"
#include "lease-db/store/schema.h"

namespace leasehold::db {

// The table of batches, each under the number of its last change.
class Journal {
 public:
  using BatchVisitor = std::function<bool(const Batch&)>;

  Journal(const Schema& schema, const StoreOptions& options) : schema_(schema), options_(options) {}

  void append(Transaction& transaction, Progress& progress, Bytes batch) const;
  // Drops expendable batches from the old end, about `budget_bytes` at most.
  void trim(Transaction& transaction, Progress& progress, Seconds now, size_t budget_bytes) const;
  bool needs_trim(const Transaction& transaction, const Progress& progress, Seconds now) const;

  Seq oldest() const;
  // Visits copies of the retained batches that hold a change in (after, last], outside any
  // transaction, until the visitor returns false. Trimming may leave gaps between them.
  void scan(Seq after, Seq last, const BatchVisitor& visit) const;

  // Finds changes in batches whose checksums have held before.
  class Finder {
   public:
    Finder(const Journal& journal, const Transaction& transaction)
        : cursor_(transaction, journal.schema_.journal) {}
    Change at(Place place);

   private:
    Cursor cursor_;
  };

 private:
  std::optional<Entry> first_expendable(const Transaction& transaction, const Progress& progress,
                                        Seconds now) const;
  std::vector<Buffer> copy_some(Seq after, Seq last) const;

  const Schema& schema_;
  StoreOptions options_;
};

}  // namespace leasehold::db

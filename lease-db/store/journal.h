#pragma once

#include "lease-db/store/batch.h"
#include "lease-db/store/schema.h"

namespace leasehold::db {

// The change that `bytes` of the journal begin with. Throws Damage.
Change change_at(Bytes bytes);

// The table of batches, each under the number of its last change.
class Journal {
 public:
  using BatchVisitor = std::function<bool(const Batch&)>;

  Journal(const Schema& schema, const StoreOptions& options) : schema_(schema), options_(options) {}

  void append(Transaction& transaction, Progress& progress, Bytes batch) const;
  // Drops expendable batches from the old end, about `budget_bytes` at most. Returns the number of
  // the last change that it dropped, or 0.
  Seq trim(Transaction& transaction, Progress& progress, Seconds now, size_t budget_bytes) const;
  bool needs_trim(const Transaction& transaction, const Progress& progress, Seconds now) const;

  Seq oldest() const;
  // Visits copies of the retained batches that hold a change in (after, last], outside any
  // transaction, until the visitor returns false. Trimming may leave gaps between them.
  void scan(Seq after, Seq last, const BatchVisitor& visit) const;
  // The same for the batches of the backlog. False if one is missing.
  bool scan_unfolded(const Progress& progress, const BatchVisitor& visit) const;
  // The committed batch that ends with `last`, in LMDB's map, where it stays until it is trimmed.
  // Empty for a small batch, which moves with the page that it shares.
  Bytes settled(Seq last) const;

  // Finds changes in batches whose checksums have held before.
  class Finder {
   public:
    Finder(const Journal& journal, const Transaction& transaction)
        : cursor_(transaction, journal.schema_.journal) {}
    // A copy, since a write may move the batch. Valid until the next call.
    Change at(Place place);

   private:
    Cursor cursor_;
    std::array<uint8_t, max_change_size> copy_;
  };

 private:
  std::optional<Entry> first_expendable(const Transaction& transaction, const Progress& progress,
                                        Seconds now) const;
  std::vector<Buffer> copy_some(Seq after, Seq last) const;

  const Schema& schema_;
  StoreOptions options_;
};

}  // namespace leasehold::db

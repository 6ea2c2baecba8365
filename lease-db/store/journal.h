#pragma once

#include <atomic>

#include "lease-db/store/batch.h"
#include "lease-db/store/schema.h"

namespace leasehold::db {

// The table of batches, each under the number of its last change.
class Journal {
 public:
  using BatchVisitor = std::function<bool(const Batch&)>;

  Journal(const Schema& schema, const StoreOptions& options) : schema_(schema), options_(options) {}

  static std::array<uint8_t, 8> key_of(Seq last);

  void append(Transaction& transaction, Progress& progress, Bytes batch) const;
  // Drops expendable batches from the old end, about `budget_bytes` at most.
  void trim(Transaction& transaction, Progress& progress, Seconds now, size_t budget_bytes) const;
  bool needs_trim(const Transaction& transaction, const Progress& progress, Seconds now) const;

  void keep_until(Seconds time) { kept_until_ = time; }
  Seconds max_age() const { return options_.journal_age; }
  Seq oldest() const;
  // Visits copies of the retained batches that hold a change in (after, last], outside any
  // transaction, until the visitor returns false. Trimming may leave gaps between them.
  void scan(Seq after, Seq last, const BatchVisitor& visit) const;
  // The same for the batches of the backlog. False if one is missing.
  bool scan_uncompacted(const Progress& progress, const BatchVisitor& visit) const;

 private:
  std::optional<Entry> first_expendable(const Transaction& transaction, const Progress& progress,
                                        Seconds now) const;
  std::vector<Buffer> copy_some(Seq after, Seq last) const;

  const Schema& schema_;
  StoreOptions options_;
  std::atomic<Seconds> kept_until_{0};
};

}  // namespace leasehold::db

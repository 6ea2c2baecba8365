#pragma once

#include <absl/container/flat_hash_map.h>

#include "lease-db/store/journal.h"
#include "lease-db/store/rows.h"
#include "lease-db/store/sweep.h"

namespace leasehold::db {

// The writer's index of the changes that are not in the rows yet, and the folding of them.
//
// Changes gather until there are enough to be worth a sweep. The sweep then moves through them in
// address order, a slice in each commit, while the next ones gather. It writes each page of the
// rows once however many of that page's addresses changed, so a dense sweep is a cheap one.
class Backlog {
 public:
  // What one transaction has folded.
  struct Slice {
    std::optional<Sweep> begun;
    size_t rows = 0;
  };

  // Replays the journal's unfolded end.
  Backlog(const Journal& journal, const Rows& rows, const Progress& progress, size_t limit);

  void note(Address address, Place place) { gathering_.insert_or_assign(address, place); }
  std::optional<Place> find(Address address) const;

  // Whether folding should go on even without new changes to drive it.
  static bool is_due(const Progress& progress, Seconds now);
  // Folds a slice that keeps up with the `added` changes that `transaction` has just journalled.
  Slice fold(Transaction& transaction, Progress& progress, size_t added, Seconds now);
  // Once that transaction is committed.
  void forget(Slice slice);

 private:
  struct Hash {
    size_t operator()(Address address) const { return absl::HashOf(address.high(), address.low()); }
  };
  using Index = absl::flat_hash_map<Address, Place, Hash>;

  static Sweep sweep_of(const Index& index);
  bool should_begin_sweep(const Progress& progress, Seconds now) const;
  size_t slice_size(const Progress& progress, size_t rows_left, size_t added) const;
  size_t write(Transaction& transaction, Progress& progress, Sweep& sweep, size_t added) const;

  const Journal& journal_;
  const Rows& rows_;
  size_t limit_;
  Index gathering_;
  Index sweeping_;  // whole until the sweep ends, as are the batches that it points into
  Sweep sweep_;
};

}  // namespace leasehold::db

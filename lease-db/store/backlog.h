#pragma once

#include "lease-db/store/address_map.h"
#include "lease-db/store/journal.h"
#include "lease-db/store/recent_batches.h"
#include "lease-db/store/rows.h"

namespace leasehold::db {

// The writer's index of each busy address's last change, and the folding of those into the rows.
//
// Changes gather until there are enough to be worth a sweep. The sweep then moves through them in
// address order, a slice in each commit, while the next ones gather. It writes each page of the
// rows once however many of that page's addresses changed, so a dense sweep is a cheap one. It
// passes over an address that has changed again, which a later sweep would only overwrite.
class Backlog {
 public:
  // What one transaction has folded.
  struct Slice {
    size_t passed = 0;           // entries of the index that are behind the sweep, and stay
    std::vector<Address> quiet;  // blocks of the index that the rows have had for a whole sweep
  };

  // Replays the journal's unfolded end.
  Backlog(const Journal& journal, const Rows& rows, const Progress& progress, size_t limit);

  void note(Address address, Place place) { latest_[address] = place; }
  // An address is missing only if its last change is in the rows.
  const AddressMap<Place>& latest() const { return latest_; }
  const RecentBatches& batches() const { return batches_; }

  // Whether folding should go on even without new changes to drive it.
  static bool is_due(const Progress& progress, Seconds now);
  // Folds a slice that keeps up with the `added` changes that `transaction` has just journalled.
  Slice fold(Transaction& transaction, Progress& progress, size_t added, Seconds now) const;
  // Once a transaction is committed that went from `before` to `after`.
  void committed(const Progress& before, const Progress& after, const Slice& slice);
  void trimmed(Seq last) { batches_.drop_through(last); }

 private:
  bool should_begin_sweep(const Progress& progress, Seconds now) const;
  size_t slice_size(const Progress& progress, size_t added) const;
  Slice sweep(Transaction& transaction, Progress& progress, size_t added) const;
  void write_rows(Transaction& transaction, std::span<const Place> places) const;

  const Journal& journal_;
  const Rows& rows_;
  size_t limit_;
  AddressMap<Place> latest_;
  RecentBatches batches_;
  size_t passed_ = 0;  // by the present sweep
};

}  // namespace leasehold::db

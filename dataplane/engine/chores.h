#pragma once

#include "dataplane/engine/channel.h"
#include "dataplane/engine/order.h"
#include "dataplane/leases/allocator.h"
#include "dataplane/leases/lookout.h"

namespace leasehold {

// A worker's work for the control side: orders, notices, expiry and growth. All of it goes in
// slices of a few microseconds, between bursts.
class Chores {
 public:
  Chores(unsigned worker, Channel& channel, Ledger& ledger, Allocator& allocator)
      : worker_(worker), channel_(channel), ledger_(ledger), allocator_(allocator) {}

  // False if there was nothing to do.
  bool do_slice();

  // Whether the links marked as arriving have yet to be loaded.
  bool awaits_load() const { return awaits_load_; }

  // Counts what may let a held request go on: an order done, a notice, more memory.
  uint64_t news() const { return news_; }

 private:
  bool grow();
  bool expire();
  bool obey();
  bool take_notices();

  // Each does a slice of its order, and returns true once it is finished.
  bool carry_out(const Adopt& adopt);
  bool carry_out(const Fence& fence);
  bool carry_out(const Survey& survey);
  bool carry_out(const Load& load);
  bool carry_out(const TakeBack& take_back);
  bool carry_out(const Import& imported);

  bool empty_closed_pools(const Stock& stock);
  bool take_in(std::span<const Slot> slots);
  bool mark(const Load& load);
  template <class Visitor>
  bool sweep(const HostIndex& hosts, std::span<const Range> changed, Visitor visit);
  bool review_all();
  bool review_ranges(std::span<const Range> ranges);
  bool review_named(const Adopt& adopt);
  void review(Slot& slot);
  bool owns(Address address) const;

  unsigned worker_;
  Channel& channel_;
  Ledger& ledger_;
  Allocator& allocator_;
  Lookout lookout_{ledger_};

  Order* order_ = nullptr;
  bool begun_ = false;
  size_t closed_pools_done_ = 0;
  size_t progress_ = 0;
  SlotId next_in_ranges_ = 0;
  bool awaits_load_ = false;
  uint64_t news_ = 0;
  bool loaded_ = false;       // the rows are in, and are being reviewed
  bool owes_review_ = false;  // of leases on arriving links

  Seconds expiring_before_ = 0;
  SlotId next_to_expire_ = 0;
};

}  // namespace leasehold

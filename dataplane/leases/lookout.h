#pragma once

#include "dataplane/leases/ledger.h"

namespace leasehold {

// Marks the addresses that are in use without a lease, as control's notices tell.
class Lookout {
 public:
  explicit Lookout(Ledger& ledger) : ledger_(ledger), table_(ledger.table()) {}

  // Makes at most one report.
  void take(const Notice& notice);
  // Marks a stored observation, unless the address has been put to use since.
  void restore(const Notice& stored);

 private:
  void see(const Notice& notice, Slot* slot);
  void clear(Slot& slot);
  void drop(Slot& slot);
  void mark(Address address, Mac mac, Slot* slot, Seconds since);
  Seconds unproven() const;
  bool is_holder(const Slot& slot, Mac mac) const;

  Ledger& ledger_;
  LeaseTable& table_;
};

}  // namespace leasehold

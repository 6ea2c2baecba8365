#pragma once

#include "dataplane/leases/ledger.h"

namespace leasehold {

// Marks the addresses that are in use without a lease, as control's notices tell.
class Lookout {
 public:
  // After the last request through a relay. A host's address is kept from it for less long, since
  // the relay may be that host.
  static constexpr Seconds relay_lifetime = 7 * 24 * 3600;

  explicit Lookout(Ledger& ledger) : ledger_(ledger), table_(ledger.table()) {}

  // Makes at most one report.
  void take(const Notice& notice);
  // Marks a stored observation, unless the address has been put to use since.
  void restore(const Notice& stored);
  // A request for an address on this link has come through the relay.
  void see_relay(Address address, const Link& link) {
    if (ledger_.questions().answer_since(ledger_.relay_question(address),
                                         ledger_.ago(relay_interval)) == Questions::Answer::none)
        [[unlikely]]
      note_relay(address, link);
  }

 private:
  static constexpr Seconds relay_interval = 30;  // between two looks at one

  void see(const Notice& notice, Slot* slot);
  void settle_restored(Slot& slot, Mac answering);
  bool see_offered(const Notice& notice, Slot& slot);
  void note_silence(Address address, Slot* slot);
  void note_relay(Address address, const Link& link);
  bool mark_relay(Address address, Slot* slot, Seconds seen);
  Slot* slot_to_mark(Address address, const Place& place, Slot* slot);
  void clear(Slot& slot);
  void drop(Slot& slot);
  void mark(Address address, Mac mac, Slot* slot, Seconds since);
  Seconds unproven() const;
  bool is_holder(const Slot& slot, Mac mac) const;

  Ledger& ledger_;
  LeaseTable& table_;
};

}  // namespace leasehold

#pragma once

#include "dataplane/leases/lease_manager.h"

namespace leasehold {

// Marks the addresses that are in use without a lease, as control's updates tell.
class ConflictMarker {
 public:
  // After the last request through a relay. A host's address is kept from it for less long, since
  // the relay may be that host.
  static constexpr Seconds relay_lifetime = 7 * 24 * 3600;

  explicit ConflictMarker(LeaseManager& lease_manager)
      : lease_manager_(lease_manager), table_(lease_manager.table()) {}

  // Makes at most one report.
  void take(const NeighbourUpdate& update);
  // Marks a stored observation, unless the address has been put to use since.
  void restore(const NeighbourUpdate& stored);
  // A request for an address on this link has come through the relay.
  void see_relay(Address address, const Link& link) {
    if (lease_manager_.questions().answer_since(lease_manager_.relay_question(address),
                                                lease_manager_.ago(relay_interval)) ==
        ProbeCache::Answer::none) [[unlikely]]
      note_relay(address, link);
  }

 private:
  static constexpr Seconds relay_interval = 30;  // between two looks at one

  void see(const NeighbourUpdate& update, Slot* slot);
  void settle_restored(Slot& slot, Mac answering);
  bool see_offered(const NeighbourUpdate& update, Slot& slot);
  void note_silence(Address address, Slot* slot);
  void note_relay(Address address, const Link& link);
  bool mark_relay(Address address, Slot* slot, Seconds seen);
  Slot* slot_to_mark(Address address, const Place& place, Slot* slot);
  void clear(Slot& slot);
  void drop(Slot& slot);
  void mark(Address address, Mac mac, Slot* slot, Seconds since);
  Seconds unproven() const;
  bool is_holder(const Slot& slot, Mac mac) const;

  LeaseManager& lease_manager_;
  LeaseTable& table_;
};

}  // namespace leasehold

#pragma once

#include "dataplane/leases/lease_manager.h"

namespace leasehold {

// Finds out whether another machine's lease on a host's reserved address is still in use, and ends
// it if not. That needs two witnesses: silence to a probe, and a reason to think that the holder
// has left. Either another machine is now that host, or the holder has started over.
class HolderCheck {
 public:
  enum class Holder : uint8_t { gone, awaited, stays };

  HolderCheck(LeaseManager& lease_manager, const Client& client, const Link& link)
      : lease_manager_(lease_manager),
        snapshot_(lease_manager.snapshot()),
        client_(client),
        link_(link) {}

  // For the client's own host. `gone` if it may now take one of its reservations of this kind, or
  // has none. `renewed` is the stand-in that it renews, if it does.
  Holder of_reservations(Kind kind, Address renewed = {}) const;
  // For a host that the client is by its switch port alone, which a node shares with its BMC.
  // Unless the holder is `gone`, the client is not that host. `claimed` is the address that it has
  // or was offered; if `starts_over` it has none, and only then are probes sent.
  Holder of_port(const Host& host, Family family, bool starts_over, Address claimed) const;

  // The client asks for any address, as if it had none.
  void note_start_over(Kind kind, uint32_t iaid) const;

 private:
  Holder of_unleased(Address address, bool starts_over) const;
  bool is_listed_by_mac(const Host& host) const {
    return snapshot_.hosts->by_mac(client_.mac) == &host;
  }
  bool was_hosts(const Slot& lease, const Host& host) const;
  bool needs_holders_port(const Slot& lease, const Host& host) const;
  Holder ask(const Slot& lease, const Host& host, Address renewed) const;
  void end(Slot& lease, const Host& host) const;

  LeaseManager& lease_manager_;
  const Snapshot& snapshot_;
  const Client& client_;
  const Link& link_;
};

}  // namespace leasehold

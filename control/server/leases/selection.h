#pragma once

#include <functional>

#include "control/server/leases/address_records.h"

namespace leasehold::server {

// A subnet that is configured, or is removed and still drains, with the prefixes that it delegates.
struct WholeSubnet {
  Prefix cidr;
};

// The addresses that an operator's command is to act on.
using Selection = std::variant<LookupKey, WholeSubnet, Range>;

// As the event of a change names it, such as "host n1" or "subnet 10.0.0.0/24".
std::string object_of(const Selection& selection);

// A lease or a quarantine, in few enough bytes to hold a million.
struct Held {
  Address address;
  Mac mac;
  State state = State::none;
  bool is_evicted = false;
};

// What a selection covers. Each list is in order of address.
struct Selected {
  static constexpr size_t max_listed = 100;

  std::vector<Held> held;
  std::vector<Address> observed;
  // The same in full. Of a subnet or a range, only the first `max_listed` addresses.
  std::vector<AddressRecord> listed;

  size_t count(State state) const;
  // Leaves out those of `held` that are not among these sorted addresses.
  void keep_held(std::span<const Address> addresses);
};

using HeldFilter = std::function<bool(const Held&)>;

// The leases and quarantines that pass the filter. Throws ChangeRejected for a name that no host
// and no lease has, and for a subnet that the server does not know.
Selected select_held(const ServerView& server, const Selection& selection,
                     const HeldFilter& filter);
// All of them, and the observations too.
Selected select_all(const ServerView& server, const Selection& selection);

}  // namespace leasehold::server

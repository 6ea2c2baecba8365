#pragma once

#include <map>

#include "base/address.h"
#include "dataplane/snapshot/option_set.h"

namespace leasehold {

// Those that DHCPv4 options name: the default routers, and the next hops of routes.
std::vector<Address> routers_in(const OptionSet& options4);

// Whether it is a list of classless routes, and has none to 0.0.0.0/0.
bool lacks_default_route(uint16_t code, Bytes value);

// The routers of sets of options that come and go.
class Routers {
 public:
  void add(const OptionSet& options4);
  void remove(const OptionSet& options4);

  bool contains(Address address) const { return !counts_.empty() && counts_.contains(address); }
  const std::map<Address, size_t>& counts() const { return counts_; }

 private:
  std::map<Address, size_t> counts_;
};

}  // namespace leasehold

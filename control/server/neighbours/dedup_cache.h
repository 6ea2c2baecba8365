#pragma once

#include <vector>

#include "base/address.h"
#include "base/seconds.h"
#include "dataplane/snapshot/hash.h"

namespace leasehold::server {

// The observations that a worker has lately been asked about. A collision costs one more question.
class DedupCache {
 public:
  bool contains(Address address, Mac mac, Seconds now) const {
    const Entry& entry = entries_[index_of(address)];
    return entry.address == address && entry.mac == mac && now < entry.until;
  }
  void add(Address address, Mac mac, Seconds until) {
    entries_[index_of(address)] = {address, mac, until};
  }
  void remove(Address address) { entries_[index_of(address)] = {}; }

 private:
  struct Entry {
    Address address;
    Mac mac;
    Seconds until = 0;
  };

  size_t index_of(Address address) const { return mix(condense(address)) % entries_.size(); }

  std::vector<Entry> entries_{size_t{1} << 15};
};

}  // namespace leasehold::server

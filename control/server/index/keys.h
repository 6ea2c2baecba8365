#pragma once

#include "dataplane/snapshot/hash.h"
#include "lease-db/change.h"

namespace leasehold::server {

// What rows and events are indexed under. Two things may share a key, which costs only time.
using IndexKey = uint64_t;

inline IndexKey key_of(Mac mac) { return mix(mac.bits()); }
inline IndexKey key_of(Address address) { return mix(~condense(address)); }
inline IndexKey key_of_host(std::string_view name) { return mix(digest(bytes_of(name))); }

// Visits the keys of a change's machine and host.
template <class Visitor>
void for_each_holder_key(Change change, Visitor visit) {
  visit(key_of(change.head().mac));
  if (const Bytes name = change.attribute(Attribute::host); !name.empty())
    visit(key_of_host(text_of(name)));
}

}  // namespace leasehold::server

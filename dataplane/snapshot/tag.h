#pragma once

#include "dataplane/snapshot/hash.h"

namespace leasehold {

// A hash of one of dnsmasq's tags. Ironic makes a tag for each node, so they fit no bit mask.
using TagId = uint64_t;

inline TagId tag_id(std::string_view name) { return digest(bytes_of(name)); }

}  // namespace leasehold

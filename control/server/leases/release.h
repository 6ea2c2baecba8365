#pragma once

#include "control/server/leases/address_records.h"
#include "control/server/server_view.h"

namespace leasehold::server {

// A client's own release leaves no doubt that the address is out of use.
inline bool is_operators_release(const ChangeHead& head) {
  return head.event == Event::released && (head.flags & change_flag::unverified) != 0;
}

// What ServerControl::release() would end right now. Throws ChangeRejected for a name that no host
// and no lease has.
std::vector<AddressRecord> preview_release(const ServerView& server, const LookupKey& key);

}  // namespace leasehold::server

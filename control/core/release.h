#pragma once

#include "control/core/holdings.h"

namespace leasehold {

// Ends the subject's leases, quarantines and observations, and returns them as they were, once
// that is durable. Throws Refused for a name that no host and no lease has, or on a full disk.
std::vector<Holding> release(Core& core, const Subject& subject);

// A client's own release leaves no doubt that the address is out of use.
inline bool is_operators_release(const ChangeHead& head) {
  return head.event == Event::released && (head.flags & change_flag::unverified) != 0;
}

// What release() would end right now.
std::vector<Holding> preview_release(const Core& core, const Subject& subject);

}  // namespace leasehold

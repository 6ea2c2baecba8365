#pragma once

#include "control/server/commit/write_batch.h"
#include "dataplane/snapshot/snapshot.h"

// The boot profiles that the API has put in the place of hosts' own. They are stored by the host's
// name, for hosts of the file too, and last until they are reset or the host goes.

namespace leasehold::server::boot_switches {

// Nullopt resets it.
void put(WriteBatch& batch, std::string_view host, std::optional<std::string> profile);
// Gives each of these hosts the profile that it is switched to.
void apply(const Store& store, std::vector<Host>& hosts);
void drop_orphans(WriteBatch& batch, const Store& store, const HostIndex& hosts);

// Throws ChangeRejected if a host has a profile that the snapshot lacks.
void check(const Snapshot& snapshot);

}  // namespace leasehold::server::boot_switches

#pragma once

#include <map>

#include "control/server/commit/write_batch.h"
#include "dataplane/snapshot/snapshot.h"

// The boot profiles that the API has put in the place of hosts' own, until further notice or for
// one boot. They are stored by the host's name, for hosts of the file too.

namespace leasehold::server::boot_switches {

struct Once {
  std::string profile;
  uint32_t version = 0;  // that set it
  int64_t wall_ms = 0;
};

// Stores what the host has now, in a version that changes it from `before`.
void put(WriteBatch& batch, const Host& host, BootSwitch before, const Snapshot& next,
         int64_t wall_ms);
void erase(WriteBatch& batch, const Host& host);
// Gives each of these hosts the profiles that it is switched to.
void apply(const Store& store, std::vector<Host>& hosts);
void drop_orphans(WriteBatch& batch, const Store& store, const HostIndex& hosts);

// By the host's name.
std::map<std::string, Once, std::less<>> for_one_boot(const Store& store);

// Throws ChangeRejected if a host has a profile that the snapshot lacks, or one for a single
// boot in a pair.
void check(const Snapshot& snapshot);

}  // namespace leasehold::server::boot_switches

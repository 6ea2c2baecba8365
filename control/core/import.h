#pragma once

#include "control/lease_files/list.h"
#include "control/lease_files/skips.h"

namespace leasehold {

struct Core;

struct ImportRequest {
  LeaseList records;
  Buffer server_duid;  // to answer under from now on; empty keeps the present one
  bool dry_run = false;
};

// What an import did, or would do.
struct Imported {
  size_t active = 0;
  size_t draining = 0;
  size_t declined = 0;
  size_t extended = 0;   // were here already, with an earlier end
  size_t unchanged = 0;  // were here already
  Skips skips;
  Buffer server_duid;
  std::vector<std::string> warnings;
};

// Takes in another server's leases, in one commit. Returns once they are in force, or throws
// Refused and has changed nothing. New clients wait meanwhile.
Imported import_leases(Core& core, ImportRequest request);

}  // namespace leasehold

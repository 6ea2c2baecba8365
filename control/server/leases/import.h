#pragma once

#include "control/formats/lease_list.h"
#include "control/formats/skips.h"

namespace leasehold::server {

class ServerControl;

struct ImportRequest {
  formats::LeaseList records;
  Buffer server_duid;  // to answer under from now on; empty keeps the present one
  bool dry_run = false;
};

// What an import did, or would do.
struct ImportResult {
  size_t active = 0;
  size_t draining = 0;
  size_t declined = 0;
  size_t extended = 0;   // were here already, with an earlier end
  size_t unchanged = 0;  // were here already
  formats::Skips skips;
  Buffer server_duid;
  bool is_duid_new = false;
  std::vector<std::string> warnings;

  size_t imported() const { return active + draining + declined; }
};

// Throws ChangeRejected if the configured DUID would replace the imported one at the next start.
void check_duid_can_change(const Buffer& configured, const Buffer& imported);

// Stores the `changed` event of an import that was carried out, unless it changed nothing.
void record_import(ServerControl& server, std::string_view author, const ImportResult& done);

}  // namespace leasehold::server

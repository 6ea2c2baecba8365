#pragma once

#include "control/api/json/reports.h"
#include "control/formats/registry.h"
#include "control/server/leases/import.h"

// For the API, and for leasectl when no server runs.

namespace leasehold::api {

// Throws Error.
inline formats::LeaseList records_of_csv(std::string_view text) {
  formats::LeaseFileContents findings;
  formats::read_lease_file(formats::FileFormat::csv, {.name = "the body", .text = text}, findings);
  return std::move(findings.records);
}

inline Json import_report(const server::ImportResult& done, bool dry_run) {
  Json json{{"dry-run", dry_run},          {"imported", done.imported()},
            {"active", done.active},       {"draining", done.draining},
            {"declined", done.declined},   {"extended", done.extended},
            {"unchanged", done.unchanged}, {"server-duid", to_hex(done.server_duid)},
            {"skipped", Json::array()},    {"warnings", done.warnings}};
  add_skips(json["skipped"], done.skips);
  return json;
}

}  // namespace leasehold::api

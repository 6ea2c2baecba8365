#include "control/api/skips_json.h"
#include "control/core/import.h"
#include "control/lease_files/formats.h"
#include "control/log/log.h"
#include "control/routes/change_json.h"
#include "control/routes/lease_file_routes.h"
#include "control/routes/parameters.h"

namespace leasehold {
namespace {

using api::HttpError;
using api::Json;

Buffer server_duid_in(const api::Request& request) {
  const auto text = request.parameter("server-duid");
  if (!text) return {};
  const Buffer duid = parse_hex(*text).value_or(Buffer());
  if (duid.size() < 3 || duid.size() > 130)
    throw HttpError(400, "server-duid is not valid; give 3 to 130 bytes in hex");
  return duid;
}

LeaseList records_in(const api::Request& request) {
  LeaseFindings findings;
  try {
    read_lease_file(LeaseFormat::csv, {.name = "the body", .text = request.body}, findings);
  } catch (const Error& fault) {
    const std::string_view cause = fault.what();  // a second line is advice for leasectl's user
    throw HttpError(400, std::string(cause.substr(0, cause.find('\n'))));
  }
  return std::move(findings.records);
}

Json import_json(Core& core, const api::Request& request) {
  request.allow_only({"dry-run", "server-duid"});
  const bool dry_run = is_set(request, "dry-run");
  Buffer server_duid = server_duid_in(request);
  const Imported done = import_leases(core, {records_in(request), std::move(server_duid), dry_run});
  const size_t imported = done.active + done.draining + done.declined;
  if (!dry_run) {
    log::info("imported {} leases and extended {}; the DUID is {}", imported, done.extended,
              to_hex(done.server_duid));
  }
  Json json{{"dry-run", dry_run},          {"imported", imported},
            {"active", done.active},       {"draining", done.draining},
            {"declined", done.declined},   {"extended", done.extended},
            {"unchanged", done.unchanged}, {"server-duid", to_hex(done.server_duid)},
            {"skipped", Json::array()},    {"warnings", done.warnings}};
  api::add_skips(json["skipped"], done.skips);
  return json;
}

}  // namespace

void add_import_route(api::Router& router, Core& core) {
  router.add("POST", "/v1/leases/import",
             refusable([&](const api::Request& request) { return import_json(core, request); }));
}

}  // namespace leasehold

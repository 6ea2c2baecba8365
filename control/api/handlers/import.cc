#include "control/server/leases/import.h"
#include "control/api/json/change.h"
#include "control/api/json/reports.h"
#include "control/api/parameters.h"
#include "control/api/routes.h"
#include "control/formats/registry.h"
#include "control/sys/log.h"

namespace leasehold::api {
namespace {

Buffer server_duid_in(const HttpRequest& request) {
  const auto text = request.parameter("server-duid");
  if (!text) return {};
  const Buffer duid = parse_hex(*text).value_or(Buffer());
  if (duid.size() < 3 || duid.size() > 130)
    throw HttpError(400, "server-duid is not valid; give 3 to 130 bytes in hex");
  return duid;
}

formats::LeaseList records_in(const HttpRequest& request) {
  formats::LeaseFileContents findings;
  try {
    formats::read_lease_file(formats::FileFormat::csv, {.name = "the body", .text = request.body},
                             findings);
  } catch (const Error& fault) {
    const std::string_view cause = fault.what();  // a second line is advice for leasectl's user
    throw HttpError(400, std::string(cause.substr(0, cause.find('\n'))));
  }
  return std::move(findings.records);
}

Json import_json(ServerControl& server, const HttpRequest& request) {
  const bool dry_run = is_set(request, "dry-run");
  Buffer server_duid = server_duid_in(request);
  const server::ImportResult done =
      server.import_leases({records_in(request), std::move(server_duid), dry_run});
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
  add_skips(json["skipped"], done.skips);
  return json;
}

}  // namespace

HttpResponse import_leases(ServerControl& server, const HttpRequest& request) {
  return json_response(import_json(server, request));
}

}  // namespace leasehold::api

#include "control/server/leases/import.h"
#include "control/api/json/change.h"
#include "control/api/json/import_report.h"
#include "control/api/parameters.h"
#include "control/api/routes.h"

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
  try {
    return records_of_csv(request.body);
  } catch (const Error& fault) {
    const std::string_view cause = fault.what();  // a second line is advice for leasectl's user
    throw HttpError(400, std::string(cause.substr(0, cause.find('\n'))));
  }
}

}  // namespace

HttpResponse import_leases(ServerControl& server, const HttpRequest& request) {
  const bool dry_run = is_set(request, "dry-run");
  Buffer server_duid = server_duid_in(request);
  const server::ImportResult done =
      server.import_leases({records_in(request), std::move(server_duid), dry_run});
  if (!dry_run) server::record_import(server, request.author, done);
  return json_response(import_report(done, dry_run));
}

}  // namespace leasehold::api

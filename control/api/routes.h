#pragma once

#include <string_view>
#include <variant>

#include "control/api/process.h"
#include "control/http/router.h"

namespace leasehold::api {

// A handler's type says what it needs, and so what a standby does with the request. Each may throw
// HttpError, ChangeRejected (409) or Stopping (503).
using NeedsProcess = HttpResponse(Process&, const HttpRequest&);        // any node answers
using NeedsView = HttpResponse(const ServerView&, const HttpRequest&);  // a standby loads its store
using NeedsControl = HttpResponse(ServerControl&,
                                  const HttpRequest&);  // a standby names the active node

// Each is in a file of handlers/, or in monitoring/ or page/.
NeedsProcess get_status, get_reasons, get_metrics, get_health, get_readiness, get_events, get_trace,
    get_backup, verify_store, get_cluster, hand_over, get_page, get_route_names, get_openapi;
NeedsView get_leases, export_leases, get_pools, get_pool_maps, search, show, get_observed,
    get_config, diff_config, get_versions, get_version, get_hosts, get_host, explain_in_force,
    explain_candidate;
NeedsControl put_config, roll_back, post_hosts, put_host, put_host_boot, delete_host, release,
    import_leases;

struct Route {
  static constexpr std::string_view unchecked = "*";

  std::string_view method;
  std::string_view path;        // a segment such as {name} becomes a parameter
  std::string_view parameters;  // of the query, with spaces between; any other is an error
  std::variant<NeedsProcess*, NeedsView*, NeedsControl*> handler;

  // Throws HttpError.
  void check_parameters(const HttpRequest& request) const;
};

// docs/openapi.json describes each, and a test compares the two.
inline constexpr Route routes[] = {
    {"GET", "/v1/status", Route::unchecked, get_status},
    {"GET", "/v1/reasons", Route::unchecked, get_reasons},
    {"GET", "/v1/pools", Route::unchecked, get_pools},
    {"GET", "/v1/pools/maps", "filter skip limit", get_pool_maps},
    {"GET", "/v1/search", "text limit", search},
    {"GET", "/v1/config", Route::unchecked, get_config},
    {"PUT", "/v1/config", "file on-removal", put_config},
    {"POST", "/v1/config/diff", "file on-removal", diff_config},
    {"GET", "/v1/versions", Route::unchecked, get_versions},
    {"GET", "/v1/versions/{version}", Route::unchecked, get_version},
    {"POST", "/v1/versions/{version}/rollback", "on-removal", roll_back},
    {"GET", "/v1/hosts", "after limit", get_hosts},
    {"POST", "/v1/hosts", "on-removal", post_hosts},
    {"GET", "/v1/hosts/{name}", Route::unchecked, get_host},
    {"PUT", "/v1/hosts/{name}", "on-removal", put_host},
    {"PUT", "/v1/hosts/{name}/boot", "", put_host_boot},
    {"DELETE", "/v1/hosts/{name}", "on-removal", delete_host},
    {"GET", "/v1/show", "address mac host events", show},
    {"GET", "/v1/observed", "after limit", get_observed},
    {"POST", "/v1/release", "address mac host dry-run", release},
    {"GET", "/v1/explain",
     "mac subnet relay arch ipxe vendor-class circuit-id remote-id frame file", explain_in_force},
    {"POST", "/v1/explain",
     "mac subnet relay arch ipxe vendor-class circuit-id remote-id frame file", explain_candidate},
    {"POST", "/v1/leases/import", "dry-run server-duid", import_leases},
    {"GET", "/v1/leases/export", "to family subnet-ids", export_leases},
    {"GET", "/v1/events", "after limit stream type follow", get_events},
    {"GET", "/v1/leases", "mac host subnet state after limit", get_leases},
    {"GET", "/v1/backup", "", get_backup},
    {"POST", "/v1/verify", "", verify_store},
    {"GET", "/v1/trace", "mac host subnet reason", get_trace},
    {"GET", "/v1/cluster", "", get_cluster},
    {"POST", "/v1/cluster/handover", "to", hand_over},
    {"GET", "/metrics", Route::unchecked, get_metrics},
    {"GET", "/healthz", Route::unchecked, get_health},
    {"GET", "/readyz", Route::unchecked, get_readiness},
    {"GET", "/", Route::unchecked, get_page},
    {"GET", "/page/{name}", Route::unchecked, get_page},
    {"GET", "/v1/openapi.json", Route::unchecked, get_openapi},
    {"GET", "/v1", Route::unchecked, get_route_names},
};

// Answers every route. The process must outlive it.
http::Router make_router(Process& process);

// Those that anybody may GET over TCP: the health checks, and the status page's files.
std::vector<std::string> paths_without_token();

}  // namespace leasehold::api

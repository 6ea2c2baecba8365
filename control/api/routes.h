#pragma once

#include <string_view>
#include <variant>

#include "control/api/process.h"
#include "control/http/router.h"

namespace leasehold::api {

using http::AccessRole;

// A handler's type says what it needs, and so what a standby does with the request. Each may throw
// HttpError, ChangeRejected (409) or Stopping (503).
using NeedsProcess = HttpResponse(Process&, const HttpRequest&);        // any node answers
using NeedsView = HttpResponse(const ServerView&, const HttpRequest&);  // a standby loads its store
using NeedsControl = HttpResponse(ServerControl&,
                                  const HttpRequest&);  // a standby names the active node

// Each is in a file of handlers/, or in monitoring/ or page/.
NeedsProcess get_status, get_reasons, get_metrics, get_health, get_readiness, get_activity,
    get_events, get_trace, get_backup, verify_store, get_cluster, hand_over, declare_dead,
    serve_alone, rejoin, get_page, get_route_names, get_openapi;
NeedsView get_leases, export_leases, get_pools, get_pool_maps, search, show, get_observed,
    get_refused, get_config, diff_config, get_versions, get_version, get_hosts, get_host,
    explain_in_force, explain_candidate, get_subnets, get_subnet, get_changes;
NeedsControl put_config, roll_back, put_subnet, patch_subnet, delete_subnet, post_hosts, put_hosts,
    patch_hosts, delete_hosts, put_host, patch_host, put_host_boot, put_boot, delete_host, release,
    move_leases, import_leases;

struct Route {
  static constexpr std::string_view unchecked = "*";

  std::string_view method;
  std::string_view path;        // a segment such as {name} becomes a parameter
  AccessRole role;              // the least that a token must have
  std::string_view parameters;  // of the query, with spaces between; any other is an error
  std::variant<NeedsProcess*, NeedsView*, NeedsControl*> handler;

  // Throws HttpError.
  void check_parameters(const HttpRequest& request) const;
};

// docs/openapi.json describes each, and a test compares the two. Only admin may reach what can name
// a program or a file, or show a secret.
inline constexpr Route routes[] = {
    {"GET", "/v1/status", AccessRole::read, Route::unchecked, get_status},
    {"GET", "/v1/reasons", AccessRole::read, Route::unchecked, get_reasons},
    {"GET", "/v1/pools", AccessRole::read, Route::unchecked, get_pools},
    {"GET", "/v1/pools/maps", AccessRole::read, "filter skip limit", get_pool_maps},
    {"GET", "/v1/search", AccessRole::read, "text limit", search},
    {"GET", "/v1/config", AccessRole::admin, Route::unchecked, get_config},
    {"PUT", "/v1/config", AccessRole::admin, "file on-removal dry-run confirm", put_config},
    {"POST", "/v1/config/diff", AccessRole::admin, "file on-removal confirm", diff_config},
    {"GET", "/v1/versions", AccessRole::read, Route::unchecked, get_versions},
    {"GET", "/v1/versions/{version}", AccessRole::admin, Route::unchecked, get_version},
    {"POST", "/v1/versions/{version}/rollback", AccessRole::admin, "on-removal dry-run confirm",
     roll_back},
    {"GET", "/v1/changes", AccessRole::read, "host author limit", get_changes},
    {"GET", "/v1/subnets", AccessRole::read, "", get_subnets},
    {"GET", "/v1/subnets/{address}/{length}", AccessRole::read, "", get_subnet},
    {"PUT", "/v1/subnets/{address}/{length}", AccessRole::admin, "on-removal dry-run confirm",
     put_subnet},
    {"PATCH", "/v1/subnets/{address}/{length}", AccessRole::admin, "on-removal dry-run confirm",
     patch_subnet},
    {"DELETE", "/v1/subnets/{address}/{length}", AccessRole::admin, "on-removal dry-run confirm",
     delete_subnet},
    {"GET", "/v1/hosts", AccessRole::read, "label mac address subnet boot source after limit",
     get_hosts},
    {"POST", "/v1/hosts", AccessRole::hosts, "label on-removal dry-run confirm", post_hosts},
    {"PUT", "/v1/hosts", AccessRole::hosts, "label on-removal dry-run confirm", put_hosts},
    {"PATCH", "/v1/hosts", AccessRole::hosts, "label on-removal dry-run confirm", patch_hosts},
    {"DELETE", "/v1/hosts", AccessRole::hosts, "label on-removal dry-run confirm", delete_hosts},
    {"GET", "/v1/hosts/{name}", AccessRole::read, Route::unchecked, get_host},
    {"PUT", "/v1/hosts/{name}", AccessRole::hosts, "on-removal dry-run confirm", put_host},
    {"PATCH", "/v1/hosts/{name}", AccessRole::hosts, "on-removal dry-run confirm", patch_host},
    {"DELETE", "/v1/hosts/{name}", AccessRole::hosts, "on-removal dry-run confirm", delete_host},
    {"PUT", "/v1/hosts/{name}/boot", AccessRole::hosts, "dry-run confirm", put_host_boot},
    {"PUT", "/v1/boot", AccessRole::hosts, "label dry-run confirm", put_boot},
    {"GET", "/v1/show", AccessRole::read, "address mac host events", show},
    {"GET", "/v1/observed", AccessRole::read, "after limit", get_observed},
    {"GET", "/v1/refused", AccessRole::read, "limit", get_refused},
    {"POST", "/v1/release", AccessRole::hosts, "address mac host subnet range dry-run confirm",
     release},
    {"POST", "/v1/move", AccessRole::hosts, "address mac host subnet range dry-run", move_leases},
    {"GET", "/v1/explain", AccessRole::read,
     "mac subnet relay arch ipxe vendor-class circuit-id remote-id frame file", explain_in_force},
    {"POST", "/v1/explain", AccessRole::admin,
     "mac subnet relay arch ipxe vendor-class circuit-id remote-id frame file", explain_candidate},
    {"POST", "/v1/leases/import", AccessRole::admin, "dry-run server-duid", import_leases},
    {"GET", "/v1/leases/export", AccessRole::read, "to family subnet-ids", export_leases},
    {"GET", "/v1/events", AccessRole::read, "after limit stream type follow", get_events},
    {"GET", "/v1/leases", AccessRole::read, "mac host subnet state after limit", get_leases},
    {"GET", "/v1/backup", AccessRole::admin, "", get_backup},
    {"POST", "/v1/verify", AccessRole::admin, "", verify_store},
    {"GET", "/v1/trace", AccessRole::hosts, "mac host subnet reason", get_trace},
    {"GET", "/v1/cluster", AccessRole::read, "", get_cluster},
    {"POST", "/v1/cluster/handover", AccessRole::admin, "to", hand_over},
    {"POST", "/v1/cluster/declare-dead", AccessRole::admin, "node forget", declare_dead},
    {"POST", "/v1/cluster/serve-alone", AccessRole::admin, "", serve_alone},
    {"POST", "/v1/cluster/rejoin", AccessRole::admin, "", rejoin},
    {"GET", "/metrics", AccessRole::read, Route::unchecked, get_metrics},
    {"GET", "/healthz", AccessRole::read, Route::unchecked, get_health},
    {"GET", "/readyz", AccessRole::read, Route::unchecked, get_readiness},
    {"GET", "/activez", AccessRole::read, Route::unchecked, get_activity},
    {"GET", "/", AccessRole::read, Route::unchecked, get_page},
    {"GET", "/page/{name}", AccessRole::read, Route::unchecked, get_page},
    {"GET", "/v1/openapi.json", AccessRole::read, Route::unchecked, get_openapi},
    {"GET", "/v1", AccessRole::read, Route::unchecked, get_route_names},
};

// Answers every route. The process must outlive it.
http::Router make_router(Process& process);

// Those that anybody may GET over TCP: the health checks, and the status page's files.
std::vector<std::string> paths_without_token();

}  // namespace leasehold::api

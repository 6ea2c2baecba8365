#include "control/api/routes.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "control/api/handlers/cluster.h"
#include "control/api/page/page.h"
#include "control/sys/periodic_thread.h"

namespace leasehold::api {

namespace {

constexpr uint8_t openapi[] = {
#include "openapi.inc"
};

template <class Needed>
HttpResponse call(HttpResponse (*handler)(Needed&, const HttpRequest&),
                  std::type_identity_t<Needed>& needed, const HttpRequest& request) {
  try {
    return handler(needed, request);
  } catch (const server::ChangeRejected& rejection) {
    return json_response({{"error", rejection.what()}, {"reasons", rejection.reasons()}}, 409);
  } catch (const sys::Stopping& stopping) {
    return http::error_response(503, stopping.what());
  }
}

HttpResponse dispatch(const Route& route, Process& process, const HttpRequest& request) {
  if (const auto* handler = std::get_if<NeedsControl*>(&route.handler)) {
    const std::shared_ptr<ServerControl> active = process.active();
    if (!active) return not_active(*process.cluster());
    route.check_parameters(request);
    return call(*handler, *active, request);
  }
  route.check_parameters(request);
  if (const auto* handler = std::get_if<NeedsView*>(&route.handler))
    return call(*handler, *process.view(), request);
  return call(std::get<NeedsProcess*>(route.handler), process, request);
}

}  // namespace

void Route::check_parameters(const HttpRequest& request) const {
  if (parameters == unchecked) return;
  std::vector<std::string_view> known;
  for (const std::string_view segment : split(path, "/")) {
    if (segment.starts_with('{')) known.push_back(segment.substr(1, segment.size() - 2));
  }
  std::ranges::copy(split(parameters, " "), std::back_inserter(known));
  request.allow_only(known);
}

http::Router make_router(Process& process) {
  http::Router router;
  for (const Route& route : routes) {
    router.add(
        std::string(route.method), std::string(route.path),
        [&route, &process](const HttpRequest& request) {
          return dispatch(route, process, request);
        },
        route.role);
  }
  return router;
}

std::vector<std::string> paths_without_token() {
  std::vector<std::string> paths = page_paths();
  paths.insert(paths.end(), {"/healthz", "/readyz", "/activez"});
  return paths;
}

HttpResponse get_openapi(Process& /*process*/, const HttpRequest& /*request*/) {
  return {.body = std::string(text_of(openapi))};
}

HttpResponse get_route_names(Process& /*process*/, const HttpRequest& /*request*/) {
  Json names = Json::array();
  for (const Route& route : routes) names.push_back(fmt::format("{} {}", route.method, route.path));
  return json_response({{"routes", std::move(names)}});
}

}  // namespace leasehold::api

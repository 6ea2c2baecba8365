#include "control/http/router.h"

#include <fmt/format.h>

#include "control/http/json.h"

namespace leasehold::http {
namespace {

// Takes "/a" off "/a/b".
std::string_view take_segment(std::string_view& path) {
  const std::string_view segment = path.substr(0, path.find('/', 1));
  path.remove_prefix(segment.size());
  return segment;
}

// The path's parameters, if it fits the pattern.
std::optional<Fields> match(std::string_view pattern, std::string_view path) {
  Fields parameters;
  while (!pattern.empty() || !path.empty()) {
    const std::string_view wanted = take_segment(pattern);
    const std::string_view given = take_segment(path);
    if (wanted.starts_with("/{") && given.size() > 1) {
      parameters.emplace(wanted.substr(2, wanted.size() - 3), percent_decoded(given.substr(1)));
    } else if (wanted != given) {
      return std::nullopt;
    }
  }
  return parameters;
}

}  // namespace

void Router::add(std::string method, std::string pattern, Handler handler, AccessRole least) {
  routes_.push_back({std::move(method), std::move(pattern), std::move(handler), least});
}

AccessRole Router::role_for(const HttpRequest& head) const {
  for (const Route& route : routes_) {
    if (route.method == head.method && match(route.pattern, head.path)) return route.least;
  }
  return AccessRole::read;
}

HttpResponse Router::handle(HttpRequest request) const {
  try {
    return dispatch(request);
  } catch (const HttpError& error) {
    return error_response(error.status(), error.what());
  } catch (const std::exception& error) {
    return error_response(500, error.what());
  }
}

HttpResponse Router::dispatch(HttpRequest& request) const {
  std::vector<std::string_view> methods;
  for (const Route& route : routes_) {
    const auto parameters = match(route.pattern, request.path);
    if (!parameters) continue;
    if (route.method == request.method) {
      for (const auto& [name, value] : *parameters) request.query[name] = value;
      return route.handler(request);
    }
    methods.push_back(route.method);
  }
  if (methods.empty()) throw HttpError(404, "the API has no path " + request.path);
  const std::string allowed = fmt::to_string(fmt::join(methods, ", "));
  HttpResponse refusal = error_response(
      405, fmt::format("{} does not take {}; use {}", request.path, request.method, allowed));
  refusal.headers["allow"] = allowed;
  return refusal;
}

}  // namespace leasehold::http

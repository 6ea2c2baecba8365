#pragma once

#include <vector>

#include "control/api/http.h"

namespace leasehold::api {

// Runs on its connection's thread, beside other handlers, and may block.
using Handler = std::function<Response(const Request&)>;

class Router {
 public:
  // A segment such as {name} in "/v1/hosts/{name}" matches any one, and becomes a parameter.
  void add(std::string method, std::string pattern, Handler handler);

  // Such as "GET /v1/hosts/{name}".
  std::vector<std::string> names() const;

  // That of the route with this name, for a router which passes requests on.
  const Handler& handler(const std::string& name) const;

  // A missing route and a handler's exception are both answered with a JSON error.
  Response handle(Request request) const;

 private:
  struct Route {
    std::string method;
    std::string pattern;
    Handler handler;
  };

  Response dispatch(Request& request) const;

  std::vector<Route> routes_;
};

}  // namespace leasehold::api

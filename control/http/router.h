#pragma once

#include <vector>

#include "control/http/message.h"

namespace leasehold::http {

// Runs on its connection's thread, beside other handlers, and may block.
using Handler = std::function<HttpResponse(const HttpRequest&)>;

class Router {
 public:
  // A segment such as {name} in "/v1/hosts/{name}" matches any one, and becomes a parameter.
  void add(std::string method, std::string pattern, Handler handler,
           AccessRole least = AccessRole::admin);

  // The least role that may send this. Any role may hear that there is no such route.
  AccessRole role_for(const HttpRequest& head) const;

  // A missing route and a handler's exception are both answered with a JSON error.
  HttpResponse handle(HttpRequest request) const;

 private:
  struct Route {
    std::string method;
    std::string pattern;
    Handler handler;
    AccessRole least;
  };

  HttpResponse dispatch(HttpRequest& request) const;

  std::vector<Route> routes_;
};

}  // namespace leasehold::http

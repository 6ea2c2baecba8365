#pragma once

#include <nlohmann/json.hpp>

#include "control/api/handlers/leases.h"
#include "control/api/routes.h"
#include "control/http/client.h"
#include "control/http/json.h"
#include "control/http/server.h"
#include "control/server/index/row_index.h"
#include "tests/lease-db/fixture.h"

namespace leasehold::api {

// A real store behind a real server, whose lease clock is 1000 s ahead of the wall clock.
class ApiFixture : public StoreFixture {
 protected:
  ApiFixture() {
    router.add("GET", "/v1/leases", [this](const HttpRequest& request) {
      std::ranges::find(routes, "/v1/leases", &Route::path)->check_parameters(request);
      const auto rows_with = [&](server::IndexKey key) {
        return server::RowIndex(*store).ranges_with({&key, 1});
      };
      return list_leases({*store, 1000, subnet_of, rows_with}, request);
    });
  }

  static std::optional<Prefix> subnet_of(Address address) {
    return address.is_v4() ? Prefix::parse("10.0.0.0/16") : Prefix::parse("fd00::/64");
  }

  void start(http::ServerLimits limits = {}) { server.emplace(socket, router, limits); }

  std::string socket = temporary.path() + "/run/api.sock";
  http::Router router;
  std::optional<http::HttpServer> server;
  http::HttpClient client{socket};
};

}  // namespace leasehold::api

#pragma once

#include <nlohmann/json.hpp>

#include "control/api/client.h"
#include "control/api/json.h"
#include "control/api/leases_route.h"
#include "control/api/server.h"
#include "control/index/row_index.h"
#include "tests/lease-db/fixture.h"

namespace leasehold::api {

// A real store behind a real server, whose lease clock is 1000 s ahead of the wall clock.
class ApiFixture : public StoreFixture {
 protected:
  ApiFixture() {
    add_leases_route(
        router, *store, [] { return 1000; }, [=] { return subnet_of; },
        [this](std::optional<Mac> mac, std::string_view host) {
          return RowIndex(*store).ranges_with(std::array{mac ? key_of(*mac) : key_of_host(host)});
        });
  }

  static std::optional<Prefix> subnet_of(Address address) {
    return address.is_v4() ? Prefix::parse("10.0.0.0/16") : Prefix::parse("fd00::/64");
  }

  void start(ServerLimits limits = {}) { server.emplace(socket, router, limits); }

  std::string socket = temporary.path() + "/run/api.sock";
  Router router;
  std::optional<Server> server;
  Client client{socket};
};

}  // namespace leasehold::api

#include "control/api/description.h"

#include <nlohmann/json.hpp>

#include "control/api/json.h"
#include "lease-db/bytes.h"

namespace leasehold::api {
namespace {

constexpr uint8_t openapi[] = {
#include "openapi.inc"
};

}  // namespace

Router with_description(Router router) {
  router.add("GET", "/v1/openapi.json",
             [](const Request&) { return Response{.body = std::string(text_of(openapi))}; });
  std::vector<std::string> routes = router.names();
  routes.emplace_back("GET /v1");
  router.add("GET", "/v1",
             [routes](const Request&) { return json_response({{"routes", routes}}); });
  return router;
}

}  // namespace leasehold::api

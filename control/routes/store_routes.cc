#include "control/routes/store_routes.h"

#include <semaphore>

#include "control/api/store_json.h"
#include "control/log/log.h"

namespace leasehold {
namespace {

// Each of these jobs holds memory in proportion to the store.
constexpr ptrdiff_t max_jobs = 4;

using Places = std::counting_semaphore<max_jobs>;

// The place is given back when the last copy of the result goes.
std::shared_ptr<void> take_place(const std::shared_ptr<Places>& places) {
  if (!places->try_acquire()) {
    throw api::HttpError(
        503, fmt::format("{} backups or checks are under way; try again later", max_jobs));
  }
  return {nullptr, [places](void*) { places->release(); }};
}

api::Response backup(const Store& store, std::shared_ptr<void> place) {
  return {.content_type = "application/octet-stream",
          .produce = [&store, place = std::move(place)](api::Stream& out) {
            store.dump([&](Bytes piece) { return out.write(text_of(piece)); });
          }};
}

api::Response verify(const Store& store) {
  try {
    return api::json_response(api::summary_json(store.verify()));
  } catch (const Error& damage) {
    log::error("{}", damage.what());
    throw;
  }
}

}  // namespace

void add_store_routes(api::Router& router, const Store& store) {
  const auto places = std::make_shared<Places>(max_jobs);
  router.add("GET", "/v1/backup", [&store, places](const api::Request& request) {
    request.allow_only({});
    return backup(store, take_place(places));
  });
  router.add("POST", "/v1/verify", [&store, places](const api::Request& request) {
    request.allow_only({});
    const auto place = take_place(places);
    return verify(store);
  });
}

}  // namespace leasehold

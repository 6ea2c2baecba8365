#include <fmt/core.h>

#include <semaphore>

#include "control/api/json/reports.h"
#include "control/api/routes.h"
#include "control/sys/log.h"

namespace leasehold::api {

namespace {

// Each of these jobs holds memory in proportion to the store.
constexpr ptrdiff_t max_jobs = 4;

// The job ends when the last copy of the result goes.
std::shared_ptr<void> begin_job() {
  static std::counting_semaphore<max_jobs> free_jobs(max_jobs);
  if (!free_jobs.try_acquire())
    throw HttpError(503,
                    fmt::format("{} backups or checks are under way; try again later", max_jobs));
  return {nullptr, [](void*) { free_jobs.release(); }};
}

}  // namespace

HttpResponse get_backup(Process& process, const HttpRequest& /*request*/) {
  return {.content_type = "application/octet-stream",
          .produce = [&store = process.store(), job = begin_job()](http::Stream& out) {
            store.dump([&](Bytes piece) { return out.write(text_of(piece)); });
          }};
}

HttpResponse verify_store(Process& process, const HttpRequest& /*request*/) {
  const auto job = begin_job();
  try {
    return json_response(summary_json(process.store().verify()));
  } catch (const Error& corruption) {
    log::error("{}", corruption.what());
    throw;
  }
}

}  // namespace leasehold::api

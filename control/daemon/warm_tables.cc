#include "control/daemon/warm_tables.h"

#include <random>

namespace leasehold::daemon {
namespace {

// However often the subnets change, loading takes no more than a twentieth of a core.
constexpr int rest_per_reload = 20;

}  // namespace

void WarmTables::catch_up(Seq confirmed) {
  const auto began = std::chrono::steady_clock::now();
  if (mirror_ && mirror_->catch_up(confirmed) && (!mirror_->is_outdated() || began < next_load_))
    return;
  mirror_.emplace(process_.store, process_.clock, worker_pool_options(process_.running.server),
                  process_.network(), confirmed);
  next_load_ = began + rest_per_reload * (std::chrono::steady_clock::now() - began);
}

std::shared_ptr<server::LeaseTables> WarmTables::take() {
  std::shared_ptr<server::LeaseTables> tables;
  if (mirror_ && mirror_->catch_up(0)) tables = std::move(*mirror_).release();
  mirror_.reset();
  return tables;
}

server::WorkerPoolOptions worker_pool_options(const config::ServerConfig& settings) {
  std::random_device random;
  return {.workers = settings.workers,
          .seed = uint64_t{random()} << 32 | random(),
          .withholds = settings.cluster.has_value()};
}

}  // namespace leasehold::daemon

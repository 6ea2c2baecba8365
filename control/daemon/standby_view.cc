#include "control/daemon/standby_view.h"

#include "control/services/host_files/host_file_service.h"

namespace leasehold::daemon {
namespace {

using namespace std::chrono_literals;
using Steady = std::chrono::steady_clock;

// Loading a slower store takes no more than a tenth of a core, however often it is read.
constexpr auto negligible_load_time = 100ms;
constexpr int rest_per_load = 10;

}  // namespace

StandbyView::StandbyView(const ProcessContext& process)
    : process_(process),
      server_(process.store, process.index, process.clock,
              {.step_threads = [this] { step(); },
               .commit = {.discards = true},
               .started_with = process.running}) {}

void StandbyView::step() {
  server_.tick();
  server_.workers().handler(0).poll(*this);
  server_.commit();
}

void StandbyView::load() {
  const Steady::time_point began = Steady::now();
  head_ = process_.store.head();
  const config::DnsmasqConfig& dnsmasq = process_.running.server.dnsmasq;
  std::optional<services::HostFileService> files;
  if (services::has_host_files(dnsmasq)) files.emplace(server_, nullptr, dnsmasq);
  server_.load(process_.network(), {});
  const Steady::duration took = Steady::now() - began;
  good_until_ = took < negligible_load_time ? began : Steady::now() + rest_per_load * took;
}

bool StandbyView::is_fresh_enough() const {
  if (process_.store.head() == head_) return true;
  return Steady::now() < good_until_ &&
         server::config_store::active_config(process_.store).version ==
             server_.published()->snapshot.version;
}

}  // namespace leasehold::daemon

#include "control/daemon/reflection.h"

#include "control/daemon/core_routes.h"
#include "control/dnsmasq/follower.h"

namespace leasehold {
namespace {

using namespace std::chrono_literals;
using Steady = std::chrono::steady_clock;

// Loading a slower store takes no more than a tenth of a core, however often it is read.
constexpr auto negligible_load_time = 100ms;
constexpr int rest_per_load = 10;

}  // namespace

Reflection::Reflection(const Premises& premises)
    : premises_(premises),
      core_(premises.store, premises.index, premises.clock,
            {.pump = [this] { pump(); }, .commit = {.discards = true}}),
      routes_(core_routes(core_, desk_, premises, nullptr)) {}

void Reflection::pump() {
  core_.tick();
  core_.crew.service(0).tend(*this);
  core_.committer.step();
}

void Reflection::load() {
  const Steady::time_point began = Steady::now();
  head_ = premises_.store.head();
  const dnsmasq::Follower files(premises_.running.server.dnsmasq, core_.configurator, nullptr);
  core_.configurator.resume(premises_.network(), {});
  const Steady::duration took = Steady::now() - began;
  good_until_ = took < negligible_load_time ? began : Steady::now() + rest_per_load * took;
}

bool Reflection::is_fresh_enough() const {
  if (premises_.store.head() == head_) return true;
  return Steady::now() < good_until_ &&
         archive::standing(premises_.store).version == core_.publisher.current()->snapshot.version;
}

}  // namespace leasehold

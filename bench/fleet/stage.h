#pragma once

#include <fmt/core.h>

#include "bench/fleet/workload.h"
#include "control/core/core.h"
#include "control/core/duty.h"
#include "dataplane/runtime/runtime.h"
#include "lease-db/error.h"

// What the programs share that run a whole server on a ring port.

namespace leasehold::bench {

class SteppedClock final : public Clock {
 public:
  Seconds now() const override { return now_; }
  int64_t wall_ms() const override { return int64_t{now_} * 1000; }
  int64_t skew() const override { return 0; }
  void step() { ++now_; }

 private:
  std::atomic<Seconds> now_{1'800'000'000};
};

inline RuntimeOptions one_ring_port() {
  return {{{.interface = "rings", .driver = Driver::rings}}};
}

// The workers must be running.
inline void configure(Core& core, const Workload& workload) {
  using namespace std::chrono_literals;
  const Duty committer(
      "commit", [&] { return core.committer.step() == Committer::Outcome::idle ? 10ms : 0ms; },
      &core.crew.bells().committer);
  core.configurator.resume(server_network(), {0, 3, 0, 1, 2, 0, 0, 0, 0, 1});
  core.configurator.apply({"[[port]]\ninterface = 'eth0'\n" + workload.config(), "the workload"});
  for (unsigned worker = 0; worker < core.crew.size(); ++worker)
    core.crew.reserve(worker, workload.leases + Chunk::slot_count);
  core.crew.set_serving(true);
}

// The main() of a program that measures a workload with a store in the given directory.
inline int run_workload(std::span<char*> arguments,
                        void (*measure)(const Workload&, const std::string& directory)) {
  try {
    if (arguments.size() != 6) throw Error("the arguments are 4|6 LEASES HOSTS LINKS EMPTY-DIR");
    const auto number = [&](int at) { return static_cast<uint32_t>(std::stoul(arguments[at])); };
    measure({number(1) == 4 ? Family::v4 : Family::v6, number(2), number(3), number(4)},
            arguments[5]);
    return 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}: {}\n", arguments[0], error.what());
    return 1;
  }
}

}  // namespace leasehold::bench

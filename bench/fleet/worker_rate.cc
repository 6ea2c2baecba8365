// What one worker answers on a ring port, beside a bare loop on the same frames. Nothing is stored:
// each change counts as durable once the worker has handed it over.

#include "bench/fleet/bare_loop.h"
#include "bench/fleet/boot.h"
#include "bench/fleet/meter.h"
#include "bench/fleet/stage.h"

namespace leasehold::bench {
namespace {

constexpr size_t frames_kept = 100'000;

// A trace that matches everything. Its allowance of records comes with each second of the clock.
class FullTrace {
 public:
  FullTrace(server::Server& server, SteppedClock& clock)
      : listener_(server.traces(), {}), clock_(clock) {}

 private:
  std::chrono::microseconds listen() {
    constexpr unsigned turns_per_second = 50;
    listener_.take();
    if (++turns_ % turns_per_second == 0) clock_.step();
    return std::chrono::microseconds(1'000'000 / turns_per_second);
  }

  server::TraceHub::Listener listener_;
  SteppedClock& clock_;
  unsigned turns_ = 0;
  sys::PeriodicThread thread_{"trace", [this] { return listen(); }};
};

struct Readings {
  Reading first_boot;
  Reading next_boot;
  Reading renewal;
  Reading traced_boot;
};

Readings measure_engine(const Workload& workload, const std::string& directory,
                        Recording& recording) {
  Stage<Meter> stage(workload, directory);
  Readings readings;
  readings.first_boot = stage.boot(Boot(workload.plan(), 1));
  Boot next(workload.plan(), 2, &recording);
  readings.next_boot = stage.boot(next, Meter::Options{.counts_instructions = true});
  next.renew();
  readings.renewal = stage.boot(next);
  const FullTrace eavesdropper(stage.server, stage.clock);
  readings.traced_boot = stage.boot(Boot(workload.plan(), 3));
  return readings;
}

Reading measure_bare_loop(size_t records, Replay replay) {
  BareLoop loop(records);
  Runtime runtime(one_ring_port());
  Meter meter(loop, runtime.wire(0), [] { return false; });
  runtime.start(std::array<PacketHandler*, 1>{&meter});
  const Reading reading = meter.run(replay);
  runtime.stop();
  return reading;
}

void run(const Workload& workload, const std::string& directory) {
  Recording recording(frames_kept);
  const Readings engine = measure_engine(workload, directory, recording);
  const Reading bare = measure_bare_loop(workload.leases, {recording, engine.next_boot.requests});
  fmt::print(R"({{"requests": {}, "request-bytes": {}, "first-boot-rate": {:.0f}, "rate": {:.0f}, )"
             R"("renewal-rate": {:.0f}, "traced-rate": {:.0f}, "bare-rate": {:.0f}}})"
             "\n",
             engine.next_boot.requests, recording.mean_frame_size(), engine.first_boot.rate(),
             engine.next_boot.rate(), engine.renewal.rate(), engine.traced_boot.rate(),
             bare.rate());
}

}  // namespace
}  // namespace leasehold::bench

int main(int argc, char** argv) {
  return leasehold::bench::run_workload({argv, argv + argc}, leasehold::bench::run);
}

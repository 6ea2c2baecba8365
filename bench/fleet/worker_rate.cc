// What one worker answers on a ring port, beside a bare loop on the same frames. Nothing is stored:
// each change counts as durable once the worker has handed it over.

#include <fmt/core.h>

#include "bench/fleet/bare_loop.h"
#include "bench/fleet/meter.h"
#include "bench/fleet/stage.h"
#include "dataplane/engine/channel.h"
#include "tools/leasestorm/fleet.h"

namespace leasehold::bench {
namespace {

constexpr size_t frames_kept = 100'000;

// Every machine boots once, and checks what it is told.
class Boot final : public Peer {
 public:
  explicit Boot(const storm::Plan& plan) : fleet_(plan), turns_(plan.turns) {
    fleet_.set_next_hop(server_mac);
  }

  size_t next_request(std::span<uint8_t, max_frame_size> frame) override {
    const size_t size = fleet_.next_request(frame.first<storm::max_request_size>(), {});
    if (size != 0 && kept.size() < frames_kept)
      kept.emplace_back(frame.data(), frame.data() + size);
    return size;
  }
  void take_reply(Bytes frame) override { fleet_.receive(frame, storm::UdpChecksum::finished, {}); }

  void check() const {
    const storm::Tally& tally = fleet_.tally();
    if (tally.leases == turns_ && tally.violation_count() == 0) return;
    throw Error(fmt::format("{} of {} machines got a lease, with {} violations", tally.leases,
                            turns_, tally.violation_count()));
  }

  std::vector<Buffer> kept;

 private:
  storm::Fleet fleet_;
  uint64_t turns_;
};

class Replay final : public Peer {
 public:
  Replay(std::vector<Buffer> frames, uint64_t count) : frames_(std::move(frames)), left_(count) {}

  size_t next_request(std::span<uint8_t, max_frame_size> frame) override {
    if (left_ == 0) return 0;
    const Buffer& next = frames_[--left_ % frames_.size()];
    std::ranges::copy(next, frame.begin());
    return next.size();
  }
  void take_reply(Bytes /*frame*/) override {}

 private:
  std::vector<Buffer> frames_;
  uint64_t left_;
};

// A trace that matches everything. Its allowance of records comes with each second of the clock.
class Eavesdropper {
 public:
  Eavesdropper(Core& core, SteppedClock& clock) : listener_(core.traces, {}), clock_(clock) {}

 private:
  std::chrono::microseconds listen() {
    constexpr unsigned turns_per_second = 50;
    listener_.take();
    if (++turns_ % turns_per_second == 0) clock_.step();
    return std::chrono::microseconds(1'000'000 / turns_per_second);
  }

  TraceHub::Listener listener_;
  SteppedClock& clock_;
  unsigned turns_ = 0;
  Duty duty_{"trace", [this] { return listen(); }};
};

struct Readings {
  Meter::Reading first_boot;
  Meter::Reading next_boot;
  Meter::Reading traced_boot;
  std::vector<Buffer> frames;
};

Readings measure_engine(const Workload& workload, const std::string& directory) {
  Store store(directory, {.row_bytes = 1 << 30});  // valgrind has little address space
  SteppedClock clock;
  Core core(store, clock, {});
  Channel& channel = core.crew.channel(0);
  Buffer changes(CrewOptions().queue_bytes);
  Runtime runtime(one_ring_port());
  Meter meter(core.crew.service(0), runtime.wire(0), [&] {
    const size_t size = channel.changes.pop(changes.data(), changes.size());
    channel.durable += size;
    return size != 0;
  });
  runtime.start(std::array<Service*, 1>{&meter});
  configure(core, workload);

  Readings readings;
  storm::Plan plan = workload.plan();
  plan.window = 1024;
  const auto boot_fleet = [&](bool is_counted) {
    Boot boot(plan);
    const Meter::Reading reading = meter.run(boot, is_counted);
    boot.check();
    readings.frames = std::move(boot.kept);
    ++plan.seed;
    clock.step();  // a repeat within a second would write no change
    return reading;
  };
  readings.first_boot = boot_fleet(false);
  readings.next_boot = boot_fleet(true);
  {
    const Eavesdropper eavesdropper(core, clock);
    readings.traced_boot = boot_fleet(false);
  }
  runtime.stop();
  return readings;
}

Meter::Reading measure_bare_loop(size_t records, Replay replay) {
  BareLoop loop(records);
  Runtime runtime(one_ring_port());
  Meter meter(loop, runtime.wire(0), [] { return false; });
  runtime.start(std::array<Service*, 1>{&meter});
  const Meter::Reading reading = meter.run(replay, false);
  runtime.stop();
  return reading;
}

double rate(Meter::Reading reading) {
  return static_cast<double>(reading.requests) /
         std::chrono::duration<double>(reading.time).count();
}

void run(const Workload& workload, const std::string& directory) {
  Readings engine = measure_engine(workload, directory);
  size_t bytes = 0;
  for (const Buffer& frame : engine.frames) bytes += frame.size();
  const size_t mean_size = bytes / engine.frames.size();
  const auto bare =
      measure_bare_loop(workload.leases, {std::move(engine.frames), engine.next_boot.requests});
  fmt::print(
      R"({{"requests": {}, "request-bytes": {}, "first-boot-rate": {:.0f}, "rate": {:.0f}, "traced-rate": {:.0f}, "bare-rate": {:.0f}}})"
      "\n",
      engine.next_boot.requests, mean_size, rate(engine.first_boot), rate(engine.next_boot),
      rate(engine.traced_boot), rate(bare));
}

}  // namespace
}  // namespace leasehold::bench

int main(int argc, char** argv) {
  return leasehold::bench::run_workload({argv, argv + argc}, leasehold::bench::run);
}

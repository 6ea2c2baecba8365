// The time to an ACK at half of the peak rate, when no generator takes a core from the server: the
// worker's own thread replays the fleet's renewals on a ring port. An echo that syncs then gets the
// same frames at the same rate.

#include <future>

#include "bench/fleet/boot.h"
#include "bench/fleet/echo.h"
#include "bench/fleet/injector.h"
#include "bench/fleet/stage.h"
#include "dataplane/kernel/cores.h"

namespace leasehold::bench {
namespace {

using namespace std::chrono_literals;
using Time = std::chrono::duration<double>;

constexpr size_t run_count = 5;

// Goes round a recording for a time. Each request waits for the disk, so the replies keep their
// order, and a reply's latency counts from the moment at which its request was due.
class Schedule final : public Peer {
 public:
  // With a rate of 0, each request is due at once.
  Schedule(const Recording& recording, SteppedClock& clock, double rate, Time length)
      : recording_(recording),
        clock_(clock),
        interval_(rate != 0 ? 1 / rate : 0),
        length_(length) {}

  Bytes next_request(Room /*room*/) override {
    if (asked_ % max_burst == 0 || due(asked_) > passed_) passed_ = elapsed();
    if (!is_pacing() || due(asked_) > passed_) return {};
    // A repeat within a second would write no change.
    if (asked_ % recording_.size() == 0) clock_.step();
    return recording_[asked_++ % recording_.size()];
  }
  bool is_pacing() const override { return passed_ < length_; }

  void take_reply(Bytes /*frame*/) override {
    if (answered_ % replies_per_sample == 0)
      latencies.add(std::chrono::duration_cast<storm::Time>(elapsed() - due(answered_)));
    ++answered_;
  }

  void check() const {
    if (answered_ != asked_) throw Error(fmt::format("{} of {} are answered", answered_, asked_));
  }

  storm::LatencyHistogram latencies;

 private:
  // Reading the clock for each would slow the worker down.
  static constexpr uint64_t replies_per_sample = 13;

  Time elapsed() const { return std::chrono::steady_clock::now() - start_; }
  Time due(uint64_t request) const { return interval_ * request; }

  const Recording& recording_;
  SteppedClock& clock_;
  const Time interval_;
  const Time length_;
  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  Time passed_{};
  uint64_t asked_ = 0;
  uint64_t answered_ = 0;
};

std::string json_of(const storm::LatencyHistogram& latencies) {
  const auto ms = [&](double share) { return Time(latencies.percentile(share)) / 1ms; };
  return fmt::format(R"({{"p50": {:.4f}, "p99": {:.4f}}})", ms(0.5), ms(0.99));
}

// This thread does the work of the daemon's expiry thread meanwhile.
Reading serve(Stage<Injector>& stage, Schedule& schedule) {
  auto reading = std::async(std::launch::async, [&] { return stage.boot(schedule); });
  while (reading.wait_for(100ms) == std::future_status::timeout) stage.server.tick();
  return reading.get();
}

uint64_t commits_of(const server::Server& server) {
  uint64_t count = 0;
  for (size_t bucket = 0; bucket <= server::Histogram::upper_bounds_us.size(); ++bucket)
    count += server.commit_times().count(bucket);
  return count;
}

struct Setting {
  std::string directory;
  std::vector<unsigned> cores;  // the worker's
  Time length;                  // of a run
};

struct Served {
  double rate = 0;
  uint64_t batch = 0;  // changes a commit
  std::vector<std::string> latencies;
};

Served measure_server(const Workload& workload, const Setting& setting, Recording& renewals) {
  Stage<Injector> stage(workload, setting.directory + "/store", Storage::disk, setting.cores);
  Boot fleet(workload.plan(), 1);
  stage.boot(fleet);
  fleet.renew(&renewals);
  stage.boot(fleet);

  Schedule peak(renewals, stage.clock, 0, 2 * setting.length);
  Served served{.rate = serve(stage, peak).rate() / 2};
  const Seq head = stage.store.head();
  const uint64_t commits = commits_of(stage.server);
  for (size_t run = 0; run < run_count; ++run) {
    Schedule half(renewals, stage.clock, served.rate, setting.length);
    serve(stage, half);
    served.latencies.push_back(json_of(half.latencies));
  }
  served.batch = (stage.store.head() - head) / (commits_of(stage.server) - commits);
  return served;
}

std::vector<std::string> measure_echo(const Setting& setting, const Recording& renewals,
                                      double rate) {
  Echo echo((setting.directory + "/echo").c_str());
  Runtime runtime(one_ring_port(setting.cores));
  Injector injector(echo, runtime.wire(0), [] { return false; });
  runtime.start(std::array<PacketHandler*, 1>{&injector});
  SteppedClock clock;
  std::vector<Schedule> runs;
  for (size_t run = 0; run < run_count; ++run)
    injector.run(runs.emplace_back(renewals, clock, rate, setting.length));
  runtime.stop();

  std::vector<std::string> latencies;
  for (const Schedule& run : runs) {
    run.check();
    latencies.push_back(json_of(run.latencies));
  }
  return latencies;
}

void run(const Workload& workload, const std::string& directory) {
  const Setting setting{
      directory, {usable_cores().back()}, Time(2.0 * workload.leases / 1'000'000)};
  keep_threads_off(setting.cores);
  Recording renewals(workload.leases);
  const Served served = measure_server(workload, setting, renewals);
  const auto echo = measure_echo(setting, renewals, served.rate);
  fmt::print(R"({{"offered": {:.0f}, "batch": {}, "leasehold": {}, "echo": {}}})"
             "\n",
             served.rate, served.batch, json_array(served.latencies), json_array(echo));
}

}  // namespace
}  // namespace leasehold::bench

int main(int argc, char** argv) {
  return leasehold::bench::run_workload({argv, argv + argc}, leasehold::bench::run);
}

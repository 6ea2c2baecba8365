// The whole server on a ring port by the wall clock, with each ACK synced and the store compacting,
// against the same worker with no store. Both replay a recording of the fleet's boot.

#include "bench/fleet/boot.h"
#include "bench/fleet/injector.h"
#include "bench/fleet/stage.h"

namespace leasehold::bench {
namespace {

using namespace std::chrono_literals;
using Time = std::chrono::duration<double>;

constexpr size_t part_count = 5;
// With no store, there is nothing to build up.
constexpr int unstored_part_divisor = 12;

// Goes round a recording until it is told to stop. A second passes with each round, as a repeat
// within one would write no change.
class Loop final : public Peer {
 public:
  Loop(const Recording& recording, SteppedClock& clock) : recording_(recording), clock_(clock) {}

  Bytes next_request(Room /*room*/) override {
    if (stops) return {};
    if (next_ == recording_.size()) {
      next_ = 0;
      clock_.step();
    }
    ++asked;
    return recording_[next_++];
  }
  void take_reply(Bytes /*frame*/) override { ++answered; }

  std::atomic<bool> stops = false;
  Counter asked;
  Counter answered;

 private:
  const Recording& recording_;
  SteppedClock& clock_;
  size_t next_ = 0;
};

struct Parts {
  std::vector<uint64_t> rates;
  std::vector<uint64_t> peak_backlogs;
  uint64_t unanswered = 0;
  uint64_t acks = 0;
  uint64_t changes = 0;
};

uint64_t acks_of(const server::Server& server, Family family) {
  const uint8_t ack = family == Family::v4 ? 5 : 7;
  return server.statistics(0).sent[Statistics::index(family, ack)].get();
}

// This thread does the work of the daemon's expiry thread meanwhile.
void watch_part(server::Server& server, const Loop& loop, Time length, Parts& parts) {
  const auto start = std::chrono::steady_clock::now();
  const uint64_t answered = loop.answered.get();
  uint64_t peak_backlog = 0;
  Time passed{};
  while (passed < length) {
    server.tick();
    std::this_thread::sleep_for(100ms);
    peak_backlog = std::max<uint64_t>(peak_backlog, server.store().backlog());
    passed = std::chrono::steady_clock::now() - start;
  }
  const Reading part{loop.answered.get() - answered,
                     std::chrono::duration_cast<std::chrono::nanoseconds>(passed)};
  parts.rates.push_back(static_cast<uint64_t>(part.rate()));
  parts.peak_backlogs.push_back(peak_backlog);
}

Parts measure(const Workload& workload, const std::string& directory, Storage storage,
              Time part_length) {
  Stage<Injector> stage(workload, directory, storage);
  Recording recording(size_t{2} * workload.leases);
  stage.boot(Boot(workload.plan(), 1));
  stage.boot(Boot(workload.plan(), 2, &recording));

  const uint64_t acks = acks_of(stage.server, workload.family);
  const Seq head = stage.store.head();
  Parts parts;
  Loop loop(recording, stage.clock);
  {
    const std::jthread feeding([&] { stage.feeder.run(loop); });
    for (size_t part = 0; part < part_count; ++part)
      watch_part(stage.server, loop, part_length, parts);
    loop.stops = true;
  }
  parts.unanswered = loop.asked.get() - loop.answered.get();
  parts.acks = acks_of(stage.server, workload.family) - acks;
  parts.changes = stage.store.head() - head;
  return parts;
}

void run(const Workload& workload, const std::string& directory, Time part_length) {
  const Parts unstored = measure(workload, directory + "/unstored", Storage::none,
                                 part_length / unstored_part_divisor);
  const Parts stored = measure(workload, directory + "/stored", Storage::disk, part_length);
  fmt::print(R"({{"rates": {}, "unstored-rates": {}, "peak-backlogs": {}, "acks": {}, )"
             R"("changes": {}, "unanswered": {}}})"
             "\n",
             json_array(stored.rates), json_array(unstored.rates), json_array(stored.peak_backlogs),
             stored.acks, stored.changes, stored.unanswered + unstored.unanswered);
}

}  // namespace
}  // namespace leasehold::bench

int main(int argc, char** argv) {
  using namespace leasehold::bench;
  return run_workload({argv, argv + argc}, [](const Workload& workload, const auto& directory) {
    // A fleet that is a tenth as large goes round as often in a tenth of the time.
    run(workload, directory, Time(12.0 * workload.leases / 1'000'000));
  });
}

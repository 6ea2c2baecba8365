// What a flood of requests that are all unlike costs one worker, and what it does to the fleet's
// requests meanwhile. The flood is the fleet's own boot with scrambled options, so the leases' work
// is the same. Each burst is timed by itself, and nothing is stored.

#include "bench/fleet/boot.h"
#include "bench/fleet/meter.h"
#include "bench/fleet/scramble.h"
#include "bench/fleet/stage.h"

namespace leasehold::bench {
namespace {

constexpr size_t most_requests = 400'000;
constexpr int run_count = 5;

// Scrambles no burst, every second one, or all.
enum class Share : uint8_t { none, half, all };

class Flood final : public Replay {
 public:
  Flood(const Recording& recording, Share share, uint64_t seed)
      : Replay(recording, recording.size()), share_(share), random_(seed) {}

  Bytes next_request(Room room) override {
    is_flood_ = share_ == Share::all || (share_ == Share::half && bursts_ % 2 == 1);
    const Bytes request = Replay::next_request(room);
    return is_flood_ && !request.empty() ? scramble(request, random_, room) : request;
  }

  void note(const Reading& burst) override {
    (is_flood_ ? flood : fleet) += burst;
    ++bursts_;
  }

  Reading fleet;
  Reading flood;

 private:
  Share share_;
  std::mt19937_64 random_;
  uint64_t bursts_ = 0;
  bool is_flood_ = false;
};

void run(const Workload& workload, const std::string& directory) {
  Stage<Meter> stage(workload, directory);
  Recording recording(most_requests);
  stage.boot(Boot(workload.plan(), 1));
  stage.boot(Boot(workload.plan(), 2, &recording));

  const auto play = [&](Share share) {
    Flood peer(recording, share, stage.clock.now());
    stage.feeder.run(peer, {.batch = max_burst});
    stage.clock.step();
    if (peer.unanswered() != 0) throw Error(fmt::format("{} got no answer", peer.unanswered()));
    return std::pair(1e9 / peer.fleet.rate(), 1e9 / peer.flood.rate());
  };
  std::vector<std::string> runs;
  for (int number = 0; number < run_count; ++number) {
    const double fleet_ns = play(Share::none).first;
    const double flood_ns = play(Share::all).second;
    const double mixed_ns = play(Share::half).first;
    runs.push_back(
        fmt::format(R"({{"fleet-ns": {:.1f}, "flood-ns": {:.1f}, "fleet-in-flood-ns": {:.1f}}})",
                    fleet_ns, flood_ns, mixed_ns));
  }
  fmt::print("{{\"runs\": {}}}\n", json_array(runs));
}

}  // namespace
}  // namespace leasehold::bench

int main(int argc, char** argv) {
  return leasehold::bench::run_workload({argv, argv + argc}, leasehold::bench::run);
}

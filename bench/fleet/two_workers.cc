// Two workers against one, and what the hand-off between them costs. Two cores leave none for a
// generator, so each worker feeds itself from memory. The requests are DISCOVERs or Solicits, which
// need no answer to go on; the replies go as far as the ring port, which drops them.

#include <fmt/core.h>

#include <deque>
#include <thread>

#include "bench/fleet/stage.h"
#include "tools/leasestorm/fleet.h"

namespace leasehold::bench {
namespace {

using namespace std::chrono_literals;

constexpr auto measured_time = 1500ms;

using Hand = std::vector<Buffer>;

class SelfFed final : public PacketHandler {
 public:
  explicit SelfFed(PacketHandler& service) : service_(service) {}

  // From another thread. The worker goes round `hand` from now on.
  void play(const Hand& hand) { hand_ = &hand; }
  uint64_t played() const { return played_.get(); }

  void receive(std::span<const Frame> frames, TxSink& tx) override { service_.receive(frames, tx); }

  bool poll(TxSink& tx) override {
    const bool worked = service_.poll(tx);
    const Hand* hand = hand_;
    if (hand == nullptr) return worked;
    std::array<Frame, max_burst> burst;
    for (Frame& frame : burst) {
      if (++next_ >= hand->size()) next_ = 0;
      frame.bytes = (*hand)[next_];
    }
    service_.receive(burst, tx);
    played_ += burst.size();
    return true;
  }

  void return_buffers(TxSink& tx) override { service_.return_buffers(tx); }
  Wakeup& wakeup() override { return service_.wakeup(); }

 private:
  PacketHandler& service_;
  std::atomic<const Hand*> hand_{nullptr};
  size_t next_ = 0;
  Counter played_;
};

enum class Deal : uint8_t { by_owner, at_random };

// Each machine's first request, in the hand of one worker. Links go to the workers in turn.
std::vector<Hand> deal(const Workload& workload, unsigned workers, Deal how) {
  storm::LoadPlan plan = workload.plan();
  plan.mode = storm::Mode::discover;
  plan.window = plan.clients;
  storm::Fleet fleet(plan);
  fleet.set_next_hop(server_mac);
  const storm::Shuffle order(plan.clients, plan.seed);
  std::vector<Hand> hands(workers);
  std::array<uint8_t, storm::max_request_size> frame;
  for (uint32_t turn = 0; turn < plan.clients; ++turn) {
    const size_t size = fleet.next_request(frame, {});
    const uint32_t choice = how == Deal::by_owner ? plan.link_of(order.item_at(turn)) : turn;
    hands[choice % workers].emplace_back(frame.data(), frame.data() + size);
  }
  return hands;
}

struct Totals {
  double sent = 0;
  double played = 0;
  double handed_over = 0;
  std::chrono::steady_clock::time_point at = std::chrono::steady_clock::now();

  Totals(const server::WorkerPool& worker_pool, const std::deque<SelfFed>& players) {
    for (unsigned worker = 0; worker < worker_pool.size(); ++worker) {
      for (const Counter& count : worker_pool.statistics(worker).sent)
        sent += static_cast<double>(count.get());
      played += static_cast<double>(players[worker].played());
      handed_over += static_cast<double>(worker_pool.statistics(worker).handed_over.get());
    }
  }
};

std::string measure(const Workload& workload, const std::string& directory, unsigned workers,
                    Deal how) {
  const std::vector<Hand> hands = deal(workload, workers, how);
  Store store(directory);
  const SteppedClock clock;
  server::StoreIndex index(store);
  server::Server server(store, index, clock, {.worker_pool = {.workers = workers}});
  std::deque<SelfFed> players;
  std::vector<PacketHandler*> services;
  for (unsigned worker = 0; worker < workers; ++worker)
    services.push_back(&players.emplace_back(server.workers().handler(worker)));
  RuntimeOptions options = one_ring_port();
  options.workers = workers;
  Runtime runtime(options);
  runtime.start(services);
  configure(server, workload);

  for (unsigned worker = 0; worker < workers; ++worker) players[worker].play(hands[worker]);
  // The first round fills the tables.
  for (unsigned worker = 0; worker < workers; ++worker) {
    while (players[worker].played() < hands[worker].size()) std::this_thread::sleep_for(10ms);
  }
  const Totals before(server.workers(), players);
  std::this_thread::sleep_for(measured_time);
  const Totals after(server.workers(), players);
  runtime.stop();

  const double played = after.played - before.played, sent = after.sent - before.sent;
  if (sent == 0) throw Error("no request was answered");
  return fmt::format(R"({{"rate": {:.0f}, "answered": {:.3f}, "handed-over": {:.3f}}})",
                     sent / std::chrono::duration<double>(after.at - before.at).count(),
                     sent / played, (after.handed_over - before.handed_over) / played);
}

void run(const Workload& workload, const std::string& directory) {
  const std::string one = measure(workload, directory + "/one", 1, Deal::by_owner);
  const std::string own = measure(workload, directory + "/own", 2, Deal::by_owner);
  const std::string random = measure(workload, directory + "/random", 2, Deal::at_random);
  fmt::print("{{\"one\": {}, \"own-links\": {}, \"at-random\": {}}}\n", one, own, random);
}

}  // namespace
}  // namespace leasehold::bench

int main(int argc, char** argv) {
  return leasehold::bench::run_workload({argv, argv + argc}, leasehold::bench::run);
}

#pragma once

#include "control/server/server.h"
#include "tests/simulator/disk.h"
#include "tests/simulator/machine_time.h"
#include "tests/simulator/wire.h"

namespace leasehold::test {

// Thrown where the server dies.
struct Outage {};

struct Environment {
  Dice& dice;
  Disk& disk;
  MachineTime& time;
  Wire& requests;
  Wire& replies;
  // Those that would answer a probe of the address. None if no probe can be sent.
  std::function<std::optional<std::vector<Mac>>(Address)> users_of;
};

// One life of the server: the real store, lease clock and core. Each call is a turn of one of the
// daemon's threads.
class Node : private TxSink, private server::Prober {
 public:
  // `step_threads` runs whenever a change of the configuration waits.
  Node(const Environment& around, std::function<void()> step_threads);

  void start();
  void receive_burst();
  bool turn_worker(unsigned worker);
  bool turn_workers();
  void tick();
  // Each turn is as long as one try of a probe, by the watch's own clock.
  void turn_watch();
  server::Committer::Outcome commit();
  server::Committer::Outcome compact();
  void check_alive() const;

  unsigned any_worker() { return around_.dice.below(server.worker_count()); }
  uint32_t version() const { return server.published()->snapshot.version; }

  Store store;
  server::StoreIndex index{store};
  server::LeaseClock clock;
  server::Server server;

 private:
  void send(Frame frame) override;
  void hand_over(Frame frame, unsigned worker) override;
  server::Sending send(Address address, const Topology& topology) override;

  Environment around_;
  std::chrono::milliseconds watch_time_{0};
};

}  // namespace leasehold::test

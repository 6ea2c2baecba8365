#pragma once

#include "control/core/core.h"
#include "tests/simulator/disk.h"
#include "tests/simulator/machine_time.h"
#include "tests/simulator/wire.h"

namespace leasehold::test {

// Thrown where the server dies.
struct Outage {};

struct Surroundings {
  Dice& dice;
  Disk& disk;
  MachineTime& time;
  Wire& requests;
  Wire& replies;
};

// One life of the server: the real store, lease clock and core. Each call is a turn of one of the
// daemon's threads.
class Node : private Outlet {
 public:
  // `pump` runs whenever a change of the configuration waits.
  Node(const Surroundings& around, std::function<void()> pump);

  void start();
  void receive_burst();
  bool turn_worker(unsigned worker);
  bool turn_workers();
  void tick();
  Committer::Outcome commit();
  Committer::Outcome fold();
  void check_alive() const;

  unsigned any_worker() { return around_.dice.below(core.crew.size()); }
  uint32_t version() const { return core.publisher.current()->snapshot.version; }

  Store store;
  StoreIndex index{store};
  LeaseClock clock;
  Core core;

 private:
  void send(Frame frame) override;
  void hand_over(Frame frame, unsigned worker) override;

  Surroundings around_;
};

}  // namespace leasehold::test

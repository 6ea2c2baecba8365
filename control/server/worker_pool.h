#pragma once

#include <functional>
#include <mutex>

#include "control/server/blocker.h"
#include "dataplane/engine/clock.h"
#include "dataplane/engine/packet_handler.h"
#include "dataplane/engine/statistics.h"
#include "dataplane/engine/worker_command.h"

namespace leasehold {
struct Channel;
}  // namespace leasehold

namespace leasehold::server {

struct WorkerPoolOptions {
  unsigned workers = 1;
  uint64_t seed = 0;
  size_t queue_bytes = size_t{8} << 20;  // of each worker's changes, and of its parked replies
  bool fast_path = true;
  bool withholds = false;  // as a cluster's nodes do
};

// The workers as the control side sees them: it gives them commands and memory, and reads counters.
class WorkerPool {
 public:
  WorkerPool(const WorkerPoolOptions& options, const Clock& clock, const Blocker& blocker);
  ~WorkerPool();

  unsigned size() const { return static_cast<unsigned>(members_.size()); }
  PacketHandler& handler(unsigned worker);
  Channel& channel(unsigned worker);
  const Statistics& statistics(unsigned worker) const;
  uint64_t count(Use use) const;

  // Gives each worker its task, and returns once all are done and their changes are journaled.
  void command(const std::function<Task(unsigned worker)>& task_for);
  // Returns once all that the workers have changed so far is journaled.
  void await_changes() {
    command([](unsigned) { return EndLeases{{}, Event::released}; });
  }

  // Hands over the chunks that workers have asked for.
  void supply_memory();
  void reserve(unsigned worker, size_t more_slots);

  // Has each owner end the leases, offers and quarantines whose time has passed.
  void expire(Seconds now);

  void set_serving(bool serving);
  // From this time on the workers answer nobody, unless they are given a later one.
  void answer_until(Seconds deadline);
  bool is_serving() const { return serving_; }

  // For one thread. An update that finds the queue full is lost, and notify() returns false.
  bool notify(unsigned worker, const NeighbourUpdate& update);
  void take_reports(const std::function<void(const NeighbourReport&)>& visit);

  ControlWakeups& wakeups() { return wakeups_; }

 private:
  struct Member;

  static void supply(Member& member, size_t chunks);

  const Blocker& blocker_;
  ControlWakeups wakeups_;
  std::atomic<bool> serving_{false};
  std::mutex commanding_;
  std::mutex supplying_;
  std::vector<std::unique_ptr<Member>> members_;
};

}  // namespace leasehold::server

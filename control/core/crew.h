#pragma once

#include <functional>
#include <mutex>

#include "control/core/waiter.h"
#include "dataplane/engine/clock.h"
#include "dataplane/engine/order.h"
#include "dataplane/engine/service.h"
#include "dataplane/engine/statistics.h"

namespace leasehold {

struct Channel;

struct CrewOptions {
  unsigned workers = 1;
  uint64_t seed = 0;
  size_t queue_bytes = size_t{8} << 20;  // of each worker's changes, and of its parked replies
  bool fast_path = true;
};

// The workers as the control side sees them: it gives them orders and memory, and reads counters.
class Crew {
 public:
  Crew(const CrewOptions& options, const Clock& clock, const Waiter& waiter);
  ~Crew();

  unsigned size() const { return static_cast<unsigned>(members_.size()); }
  Service& service(unsigned worker);
  Channel& channel(unsigned worker);
  const Statistics& statistics(unsigned worker) const;
  uint64_t count(Use use) const;

  // Gives each worker its task, and returns once all are done and their changes are durable.
  void order(const std::function<Task(unsigned worker)>& task_for);

  // Hands over the chunks that workers have asked for.
  void supply_memory();
  void reserve(unsigned worker, size_t more_slots);

  // Has each owner end the leases, offers and quarantines whose time has passed.
  void expire(Seconds now);

  void set_serving(bool serving);
  // From this time on the workers answer nobody, unless they are given a later one.
  void answer_until(Seconds deadline);
  bool is_serving() const { return serving_; }

  // For one thread. A notice that finds the queue full is lost, and notify() returns false.
  bool notify(unsigned worker, const Notice& notice);
  void take_reports(const std::function<void(const Report&)>& visit);

  ControlBells& bells() { return bells_; }

 private:
  struct Member;

  static void supply(Member& member, size_t chunks);

  const Waiter& waiter_;
  ControlBells bells_;
  std::atomic<bool> serving_{false};
  std::mutex ordering_;
  std::mutex supplying_;
  std::vector<std::unique_ptr<Member>> members_;
};

}  // namespace leasehold

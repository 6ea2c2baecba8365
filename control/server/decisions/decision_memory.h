#pragma once

#include <mutex>

#include "control/server/decisions/refused_list.h"

namespace leasehold::server {

class WorkerPool;

// What a machine last sent. Either may be null.
struct LastDecisions {
  // Keeps the later of each.
  void merge(const LastDecisions& other);

  SharedDecision request;
  SharedDecision boot;  // of firmware or iPXE
};

// Remembers the workers' decisions, in memory only. It is for any thread, and each answer
// includes all that the workers have told so far.
class DecisionMemory {
 public:
  static constexpr FairTable<LastDecisions>::Limits limits{.bytes = size_t{48} << 20,
                                                           .newcomers = 4096};

  // For the log: the decisions since the last time, and the number of those that it lacks.
  struct Unlogged {
    std::vector<SharedDecision> decisions;
    uint64_t missed = 0;
  };

  DecisionMemory(WorkerPool& workers, uint64_t seed)
      : workers_(workers), machines_(limits, seed), refused_(seed) {}

  // Empties the workers' queues. False if they were empty.
  bool collect();

  // By DecisionHead::machine.
  LastDecisions of_machine(uint64_t machine);
  // The latest of all its machines.
  LastDecisions of_host(const Host& host);
  std::vector<Refused> refused(int64_t now_ms);
  // The requests that came too fast to be remembered.
  uint64_t missed() const;

  void keep_for_log(bool keeps);
  Unlogged take_unlogged();

 private:
  bool take_records();
  void note_machine(const SharedDecision& decision);
  void remember(const SharedDecision& decision);

  WorkerPool& workers_;
  std::mutex mutex_;
  Buffer records_;
  uint64_t heard_ = 0;
  uint64_t missed_last_time_ = 0;
  bool had_overflowed_ = false;
  bool is_flooded_ = false;  // the queues have overflowed twice in a row
  FairTable<LastDecisions> machines_;
  RefusedList refused_;
  bool keeps_for_log_ = false;
  Unlogged unlogged_;
  uint64_t missed_before_ = 0;  // as of the last take_unlogged()
};

}  // namespace leasehold::server

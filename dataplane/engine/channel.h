#pragma once

#include <boost/lockfree/spsc_queue.hpp>

#include "dataplane/engine/trace.h"
#include "dataplane/leases/change_queue.h"
#include "dataplane/leases/counter.h"
#include "dataplane/leases/neighbour_messages.h"

namespace leasehold {

struct Chunk;
struct WorkerCommand;

// Control answers leasequeries from the store, and the worker sends and counts the answers.
struct LeasequeryAnswer {
  FrameCopy frame;      // empty for a query that is not well formed
  uint8_t counter = 0;  // its index in Statistics::sent
};

// Everything that passes between one worker and the control side.
struct Channel {
  template <class T, size_t capacity>
  using Queue = boost::lockfree::spsc_queue<T, boost::lockfree::capacity<capacity>>;

  static constexpr size_t decision_bytes = size_t{1} << 20;

  Channel(size_t change_bytes, ControlWakeups& wakeups) : changes(change_bytes), control(wakeups) {}

  // From the worker. A push is always of whole changes, or of a whole decision.
  boost::lockfree::spsc_queue<uint8_t> changes;
  boost::lockfree::spsc_queue<uint8_t> decisions{decision_bytes};
  Counter missed_decisions;
  Queue<NeighbourReport, 8192> reports;
  Queue<FrameCopy, 256> leasequeries;
  Queue<TraceRecord, 512> traces;
  std::atomic<size_t> chunks_wanted{1};  // in all

  // To the worker.
  alignas(64) std::atomic<ChangeOffset> durable{0};
  std::atomic<Seconds> expire_before{0};
  std::atomic<bool> serving{false};
  std::atomic<Seconds> answers_until{infinite};
  Queue<WorkerCommand*, 4> commands;
  Queue<Chunk*, 1024> memory;
  Queue<NeighbourUpdate, 8192> updates;
  Queue<LeasequeryAnswer, 256> answers;
  Queue<TraceFilters, 8> trace_filters;

  // For control itself. It lags `durable` while renewals are written behind.
  std::atomic<ChangeOffset> journaled{0};

  alignas(64) Wakeup worker;
  ControlWakeups& control;
};

}  // namespace leasehold

#pragma once

#include <boost/lockfree/spsc_queue.hpp>

#include "dataplane/engine/trace.h"
#include "dataplane/leases/outbox.h"
#include "dataplane/leases/sighting.h"

namespace leasehold {

struct Chunk;
struct Order;

// Control answers leasequeries from the store, and the worker sends and counts the answers.
struct LeasequeryAnswer {
  FrameCopy frame;      // empty for a query that is not well formed
  uint8_t counter = 0;  // its index in Statistics::sent
};

// Everything that passes between one worker and the control side.
struct Channel {
  template <class T, size_t capacity>
  using Queue = boost::lockfree::spsc_queue<T, boost::lockfree::capacity<capacity>>;

  Channel(size_t change_bytes, ControlBells& bells) : changes(change_bytes), control(bells) {}

  // From the worker. A push is always of whole changes.
  boost::lockfree::spsc_queue<uint8_t> changes;
  Queue<Report, 8192> reports;
  Queue<FrameCopy, 256> leasequeries;
  Queue<TraceRecord, 512> traces;
  std::atomic<size_t> chunks_wanted{1};  // in all

  // To the worker.
  alignas(64) std::atomic<Ticket> durable{0};
  std::atomic<Seconds> expire_before{0};
  std::atomic<bool> serving{false};
  std::atomic<Seconds> answers_until{infinite};
  Queue<Order*, 4> orders;
  Queue<Chunk*, 1024> memory;
  Queue<Notice, 8192> notices;
  Queue<LeasequeryAnswer, 256> answers;
  Queue<TraceFilters, 8> trace_filters;

  alignas(64) Doorbell worker;
  ControlBells& control;
};

}  // namespace leasehold

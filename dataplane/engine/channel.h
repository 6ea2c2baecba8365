#pragma once

#include <boost/lockfree/spsc_queue.hpp>

#include "dataplane/engine/doorbell.h"
#include "dataplane/leases/outbox.h"

namespace leasehold {

struct Chunk;
struct Order;

// Everything that passes between one worker and the control side.
struct Channel {
  template <class T, size_t capacity>
  using Queue = boost::lockfree::spsc_queue<T, boost::lockfree::capacity<capacity>>;

  Channel(size_t change_bytes, Doorbell& committer_bell, Doorbell& steward_bell,
          Doorbell& order_bell)
      : changes(change_bytes),
        committer(committer_bell),
        steward(steward_bell),
        order_giver(order_bell) {}

  // From the worker. A push is always of whole changes.
  boost::lockfree::spsc_queue<uint8_t> changes;
  std::atomic<size_t> chunks_wanted{1};  // in all

  // To the worker.
  alignas(64) std::atomic<Ticket> durable{0};
  std::atomic<Seconds> expire_before{0};
  std::atomic<bool> serving{false};
  Queue<Order*, 4> orders;
  Queue<Chunk*, 1024> memory;

  alignas(64) Doorbell worker;
  Doorbell& committer;
  Doorbell& steward;
  Doorbell& order_giver;
};

}  // namespace leasehold

#pragma once

#include "dataplane/leases/lease_manager.h"
#include "dataplane/protocol/request.h"

// In a large fleet nearly every pointer that a request follows misses the cache. Each step here
// reads only what the step before it has fetched, and a burst takes one step for all its requests
// before the next, so that the misses overlap. These are guesses: a wrong one costs only time.

namespace leasehold::prefetch {

inline void host(const Host& host, Family family) {
  prefetch_lines(&host, offsetof(Host, options4));
  prefetch_line(&host.options(family));
}

// The further steps, for a client that has no active lease.
class NewClient {
 public:
  NewClient(const Request& request, const Slot& own)
      : request_(&request),
        next_by_client_(own.next_by_client),
        may_start_lease_(!own.is_lease() || own.client_key() != request.client.index_key.value) {}

  void host_and_chain(const LeaseManager& lease_manager) const {
    const Subnet& subnet = *request_->subnet;
    prefetch_lines(&subnet.excluded, offsetof(Subnet, tags) - offsetof(Subnet, excluded));
    prefetch_lines(request_->link, offsetof(Link, name));
    prefetch_line(&lease_manager.table().at(next_by_client_));
    if (request_->subject) lease_manager.snapshot().hosts->prefetch(request_->subject);
  }

  void pool(const LeaseManager& lease_manager, unsigned worker) {
    const Subnet& subnet = *request_->subnet;
    if (!may_start_lease_ || subnet.pools.empty() || request_->link->owner != worker) return;
    pool_ = &lease_manager.pool_states()[subnet.pools.front()];
    prefetch_lines(pool_, sizeof(PoolState));
    prefetch_line(subnet.excluded.data());
    lease_manager.table().prefetch_membership(request_->client.index_key.first());
  }

  void next_address(const LeaseManager& lease_manager) {
    if (pool_ == nullptr) return;
    lease_manager.table().prefetch_membership(pool_->offered.back);
    const Address next = request_->subject ? request_->subject : pool_->cursor.guess(0);
    lease_manager.snapshot().hosts->prefetch(next);
    next_ = lease_manager.table().key_of(next);
    prefetch_line(next_.bucket);
  }

  void next_slot(const LeaseManager& lease_manager) const {
    if (pool_ != nullptr) prefetch_line(&lease_manager.table().at(next_.first()));
  }

 private:
  const Request* request_;
  SlotId next_by_client_;
  bool may_start_lease_;
  const PoolState* pool_ = nullptr;
  HashedKey next_;
};

}  // namespace leasehold::prefetch

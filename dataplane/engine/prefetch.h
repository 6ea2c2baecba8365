#pragma once

#include "dataplane/leases/ledger.h"
#include "dataplane/protocol/request.h"

namespace leasehold {

// In a large fleet nearly every pointer that a request follows misses the cache. Each step here
// reads only what the step before it has fetched, and a burst takes one step for all its requests
// before the next, so that the misses overlap. These are guesses: a wrong one costs only time.
class Prefetch {
 public:
  // Once the request is parsed.
  void keys(const Request& request, const Ledger& ledger) {
    if (request.origin) ledger.snapshot().topology->prefetch(request.origin);
    ledger.snapshot().hosts->prefetch(request.client.mac);
    by_client_ = ledger.table().bucket_of(request.client.key());
    by_address_ = request.subject ? ledger.table().bucket_of(request.subject) : by_client_;
    prefetch_line(by_client_);
    prefetch_line(by_address_);
  }

  // Once its subnet is found.
  void records(const Request& request, const Ledger& ledger) {
    prefetch_lines(request.subnet, offsetof(Subnet, boot_server) + sizeof(BootServer));
    named_ = &ledger.table().at(*by_address_);
    own_ = &ledger.table().at(*by_client_);
    prefetch_line(named_);
    prefetch_line(own_);
    if (const Host* host = request.client.host) prefetch_lines(host, offsetof(Host, macs));
  }

  void details(const Request& request, const Ledger& ledger) const {
    const Subnet& subnet = *request.subnet;
    prefetch_lines(subnet.link, offsetof(Link, name));
    if (!subnet.pools.empty()) prefetch_lines(subnet.pools.data(), offsetof(Pool, line));
    prefetch_line(subnet.excluded.data());
    ledger.snapshot().hosts->prefetch(request.subject ? request.subject : own_->address);
    prefetch_line(&ledger.table().at(own_->next_by_client));
    prefetch_line(&ledger.table().at(named_->next_by_address));
    if (const Host* host = request.client.host) prefetch_line(host->addresses.data());
  }

  // Once it is known to be this worker's.
  void options(const Request& request, const Ledger& ledger) {
    pool_ = nullptr;
    const Subnet& subnet = *request.subnet;
    const Host* host = request.client.host;
    if (host != nullptr && !host->addresses.empty()) {
      prefetch_line(ledger.table().bucket_of(host->addresses.front()));
      return subnet.options.prefetch();
    }
    if (subnet.pools.empty()) return;
    subnet.pools.front().options.prefetch();
    if (own_->is_lease() && own_->client_key() == request.client.key()) return;
    pool_ = &ledger.stock()[subnet.pools.front()];
    prefetch_lines(pool_, sizeof(PoolState));
    ledger.table().prefetch_membership(*by_client_);
  }

  // If it may be about to start a lease.
  void next_address(const Request& request, const Ledger& ledger) {
    if (pool_ == nullptr) return;
    ledger.table().prefetch_membership(pool_->offered.back);
    if (request.subject) return;
    const Address next = pool_->cursor.guess(0);
    ledger.prefetch(next);
    by_address_ = ledger.table().bucket_of(next);
  }

  void next_slot(const Ledger& ledger) const {
    if (pool_ != nullptr) prefetch_line(&ledger.table().at(*by_address_));
  }

 private:
  const SlotId* by_client_;
  const SlotId* by_address_;
  const Slot* own_;
  const Slot* named_;
  const PoolState* pool_;
};

}  // namespace leasehold

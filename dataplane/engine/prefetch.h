#pragma once

#include "dataplane/leases/lease_table.h"
#include "dataplane/protocol/request.h"

namespace leasehold {

// In a large fleet nearly every pointer that a request follows misses the cache. Each step here
// reads only what the step before it has fetched, and a burst takes one step for all its requests
// before the next, so that the misses overlap. These are guesses: a wrong one costs only time.
class Prefetch {
 public:
  // Once the request is parsed.
  void keys(const Request& request, const Snapshot& snapshot, const LeaseTable& table) {
    if (request.origin) snapshot.topology->prefetch(request.origin);
    snapshot.hosts->prefetch(request.client.mac);
    by_client_ = table.bucket_of(request.client.key());
    by_address_ = request.subject ? table.bucket_of(request.subject) : by_client_;
    __builtin_prefetch(by_client_);
    __builtin_prefetch(by_address_);
  }

  // Once its subnet is found.
  void records(const Request& request, const Snapshot& snapshot, const LeaseTable& table) {
    lines(request.subnet, offsetof(Subnet, boot_server) + sizeof(BootServer));
    slot_ = &table.at(*by_address_);
    __builtin_prefetch(slot_);
    __builtin_prefetch(&table.at(*by_client_));
    host_ = snapshot.hosts->by_mac(request.client.mac);
    if (host_ != nullptr) lines(host_, offsetof(Host, macs));
  }

  void details(const Request& request, const Snapshot& snapshot, const LeaseTable& table) const {
    lines(request.subnet->link, offsetof(Link, name));
    lines(request.subnet->pools.data(), offsetof(Pool, line));
    snapshot.hosts->prefetch(request.subject ? request.subject : slot_->address);
    __builtin_prefetch(&table.at(request.subject ? slot_->next_by_address : slot_->next_by_client));
    if (host_ != nullptr) __builtin_prefetch(host_->addresses.data());
  }

  void options(const Request& request) const {
    const Subnet& subnet = *request.subnet;
    (host_ != nullptr || subnet.pools.empty() ? subnet.options : subnet.pools.front().options)
        .prefetch();
  }

 private:
  static void lines(const void* object, size_t size) {
    for (size_t at = 0; at < size; at += 64)
      __builtin_prefetch(static_cast<const char*>(object) + at);
  }

  const SlotId* by_client_;
  const SlotId* by_address_;
  const Slot* slot_;
  const Host* host_;
};

}  // namespace leasehold

#pragma once

#include "dataplane/protocol/reply4.h"
#include "dataplane/protocol/reply6.h"

// In a large fleet nearly every pointer that a request follows misses the cache. Each step here
// reads only what the step before it has fetched, and a burst takes one step for all its requests
// before the next, so that the misses overlap. These are guesses: a wrong one costs only time.

namespace leasehold::prefetch {

// Once its shape is known: the parts of a layout that most requests need.
inline void layout4(const RequestLayout& layout) {
  prefetch_line(&layout.v4);
  prefetch_line(&layout.v4.options[option4::requested_address]);
  prefetch_line(&layout.v4.options[option4::subnet_selection]);
}
inline void layout6(const RequestLayout& layout) {
  prefetch_line(&layout.v6);
  prefetch_line(layout.v6.listed.data());
  prefetch_line(layout.v6.relays.data());
}

// Once the request is read.
inline void subnet_index(const Request& request, Family family) {
  const Address located = request.origin ? request.origin : request.subject;
  request.topology->prefetch(family == Family::v4 ? Address::v4(located.as_v4()) : located, family);
}

// For one that may be a host.
inline void host_index(const Request& request, const HostIndex& hosts) {
  hosts.prefetch(request.client.mac);
  if (request.subject) hosts.prefetch(request.subject);
}

// Returns true if that is all: the client has a lease in a pool, as most have.
inline bool details(const Request& request, const Slot& own) {
  prefetch_line(request.link);
  prefetch_line(request.subnet->pools.data());
  return own.is_pooled && own.is_lease() && own.next_by_client == 0 &&
         request.client.host == nullptr;
}

// Once it is decided.
inline void options(const Answer4& answer) { answer.grant.place.options().prefetch_values(); }
inline void options(const Answer6& answer) {
  if (answer.outcome.has_configuration) answer.place.options().prefetch_values();
}

// Once the reply's form is found.
inline void reply_template(const Answer4& answer, const ReplyWriter& writer) {
  writer.templates4.prefetch(answer.lookup);
}
inline void reply_template(const Answer6& answer, const ReplyWriter& writer) {
  writer.templates6.prefetch(answer.lookup);
}

// The further steps, for a host or a newcomer.
class Rest {
 public:
  Rest(const Request& request, const Slot& own)
      : request_(&request),
        next_by_client_(own.next_by_client),
        may_start_lease_(!own.is_lease() || own.client_key() != request.client.index_key.value) {}

  void host_and_chain(const Ledger& ledger) const {
    const Subnet& subnet = *request_->subnet;
    prefetch_lines(&subnet.excluded, offsetof(Subnet, tags) - offsetof(Subnet, excluded));
    prefetch_lines(request_->link, offsetof(Link, name));
    prefetch_line(&ledger.table().at(next_by_client_));
    if (const Host* host = request_->client.host) {
      prefetch_line(host->addresses.data());
    } else if (request_->subject) {
      ledger.snapshot().hosts->prefetch(request_->subject);
    }
  }

  void pool(const Ledger& ledger, unsigned worker) {
    const Subnet& subnet = *request_->subnet;
    if (!may_start_lease_ || subnet.pools.empty() || request_->link->owner != worker) return;
    pool_ = &ledger.stock()[subnet.pools.front()];
    prefetch_lines(pool_, sizeof(PoolState));
    prefetch_line(subnet.excluded.data());
    ledger.table().prefetch_membership(request_->client.index_key.first());
  }

  void next_address(const Ledger& ledger) {
    if (pool_ == nullptr) return;
    ledger.table().prefetch_membership(pool_->offered.back);
    const Address next = request_->subject ? request_->subject : pool_->cursor.guess(0);
    ledger.snapshot().hosts->prefetch(next);
    next_ = ledger.table().key_of(next);
    prefetch_line(next_.bucket);
  }

  void next_slot(const Ledger& ledger) const {
    if (pool_ != nullptr) prefetch_line(&ledger.table().at(next_.first()));
  }

 private:
  const Request* request_;
  SlotId next_by_client_;
  bool may_start_lease_;
  const PoolState* pool_ = nullptr;
  HashedKey next_;
};

}  // namespace leasehold::prefetch

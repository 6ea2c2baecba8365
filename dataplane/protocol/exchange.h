#pragma once

#include "dataplane/leases/allocator.h"
#include "dataplane/protocol/request.h"

namespace leasehold {

struct Answer4;
struct Answer6;

// One request, and what the worker that owns its link answers it with.
struct Exchange {
  // Of a pool address that stands in for a host's reserved one, so that the host soon asks again.
  static constexpr Seconds stand_in_time = 60;

  const Request& request;
  LeaseManager& lease_manager;
  Allocator& allocator;

  AddressRequest address_request(Kind kind, Prefix hint) const {
    return {*request.link, *request.subnet, request.client, kind, hint};
  }

  bool find_held(Family family, uint32_t iaid, Grant& grant) const {
    return allocator.find_held(*request.subnet, request.client, family, iaid, grant);
  }
  // Before an address is chosen or confirmed, so that it is no relay's.
  void see_relays() const;
  // `starts_over`: the client asks for any address, as if it had none.
  Drop choose(const AddressRequest& address_request, bool starts_over, Grant& grant) const;

  // Whether this very boot stage holds that lease on this link. If so, `grant` tells of it.
  bool own_lease(Prefix leased, Grant& grant) const;
  // The same for a lease under another of its host's MACs, as after a bond's failover.
  bool siblings_lease(Prefix leased, Grant& grant) const;
  // False if another server on the link may have leased the address, and is the one to answer.
  bool has_say_over(const Place& place, const Slot* slot) const;

  Seconds lease_time(const Grant& grant) const;
  Seconds longest_lease_time(const Grant& grant) const;
  bool is_stand_in(const Grant& grant) const;
  // What the renewal of that lease must wait for, or why it gets no answer.
  Drop check_renewal(const Grant& grant) const {
    const bool is_plain = grant.slot->use == Use::active &&
                          (request.client.host == nullptr || grant.place.pool == nullptr);
    return is_plain ? Drop::none : Exchange(*this).check_unusual_renewal(grant);
  }
  Drop check_unusual_renewal(const Grant& grant) const;
  // Answers the renewal of a lease that the client holds: a full time, what is left of a draining
  // lease, or 0 if the client must leave.
  Seconds renew(Family family, Grant& grant) const;

  // Ends the client's other leases of the grant's kind, which it has given up by starting over.
  template <class Predicate>
  void replace_others(const Grant& grant, Predicate is_kept) const {
    if (lease_manager.table().is_only_one_of(request.client.index_key, *grant.slot)) [[likely]]
      return;
    lease_manager.table().for_each_of_client(request.client.index_key, [&](Slot& other) {
      if (&other != grant.slot && other.is_lease() && !is_kept(other)) [[unlikely]]
        Exchange(*this).replace(other, grant);
    });
  }
  void replace_others(const Grant& grant) const {
    replace_others(grant, [](const Slot&) { return false; });
  }
  void replace(Slot& other, const Grant& grant) const;
};

// The two state machines. The answer must not yet exist. They return why there is no reply, or why
// the reply gives no address.
Drop serve(const Exchange& exchange, Answer4& answer);
Drop serve(const Exchange& exchange, Answer6& answer);

}  // namespace leasehold

#include <boost/container/static_vector.hpp>

#include "dataplane/protocol/exchange.h"
#include "dataplane/protocol/reply6.h"

namespace leasehold {
namespace {

template <class T>
using PerIa = boost::container::static_vector<T, Message6::max_ias>;

template <class T>
std::span<const T> view(const PerIa<T>& items) {
  return {items.data(), items.size()};
}

Kind kind_for(const Ia& ia) { return ia.is_prefix ? Kind::prefix : Kind::address6; }

bool lists(const Ia& ia, Prefix leased) {
  bool found = false;
  ia.for_each_listed([&](Prefix listed) { found |= listed == leased; });
  return found;
}

// A reserved address is advertised without an offer.
bool was_advertised(const Grant& grant, Prefix listed) {
  return grant.leased == listed &&
         (grant.place.pool == nullptr || (grant.slot != nullptr && !grant.slot->is_unused()));
}

IaAnswer refusal_for(const Ia& ia) {
  return {.ia = &ia, .status = ia.is_prefix ? Status6::no_prefixes : Status6::no_addresses};
}

// The server's side of RFC 8415 §18.3.
class Server6 : Exchange {
 public:
  explicit Server6(const Exchange& exchange) : Exchange(exchange) {}

  Verdict serve() {
    if (!source_for(request)) return Drop::no_server_address;
    switch (message_.type()) {
      case Type6::solicit: return solicit();
      case Type6::request: return assign({}, true);
      case Type6::confirm: return confirm();
      case Type6::renew:
      case Type6::rebind: return extend();
      case Type6::release:
      case Type6::decline: return give_back();
      default: return reply({.place = place_});
    }
  }

 private:
  // §18.3.1.
  Verdict solicit() {
    if (message_.rapid_commit() && request.subnet->rapid_commit)
      return assign({.rapid_commit = true}, true);
    return assign({Type6::advertise}, false);
  }

  // §18.3.2 and §18.3.9. Every IA has its address before any is bound, since a request that must
  // wait is tried again from the start.
  Verdict assign(Answer6 answer, bool commit) {
    Drop failure = Drop::none;
    for (const Ia& ia : message_.ias()) {
      const Drop drop = choose(ia);
      if (is_passing(drop)) return drop;
      if (drop != Drop::none) failure = drop;
    }
    // A stranger on a known-only link hears nothing, as in DHCPv4.
    if (grants_.empty() && failure == Drop::not_known && message_.type() == Type6::solicit)
      return failure;
    if (commit) {
      // A pool address does not give way to a reserved one that another IA has.
      const bool has_reserved = std::ranges::any_of(
          grants_, [](const Grant& grant) { return grant.place.reserved_for != nullptr; });
      for (Grant& grant : grants_) {
        grant.secondary |= has_reserved && grant.place.pool != nullptr;
        bind(grant);
      }
      for (const Grant& grant : grants_) replace_others(grant, view(granted_));
    }
    if (!grants_.empty()) place_ = grants_.front().place;
    answer.place = place_;
    Verdict verdict = reply(answer);
    verdict.waits_for_disk = commit;
    if (verdict.reason == Drop::none) verdict.reason = failure;
    return verdict;
  }

  Drop choose(const Ia& ia) {
    Want wanted = want(kind_for(ia), {});
    bool on_link = true;
    ia.for_each_listed([&](Prefix listed) {
      if (!wanted.hint.address) wanted.hint = listed;
      on_link &= ia.is_prefix || is_on_link(listed.address);
    });
    if (!on_link && message_.type() == Type6::request) {
      answers_.push_back({.ia = &ia, .status = Status6::not_on_link});
      return Drop::address_unavailable;
    }
    PerIa<Address> taken;
    PerIa<uint32_t> other_iaids;
    for (const Grant& grant : grants_) {
      if (kind_of(grant.leased) == wanted.kind) taken.push_back(grant.leased.address);
    }
    for (const Ia& other : message_.ias()) {
      if (&other > &ia && other.is_prefix == ia.is_prefix) other_iaids.push_back(other.iaid);
    }
    wanted.iaid = ia.iaid;
    wanted.taken = view(taken);
    wanted.other_iaids = view(other_iaids);

    Grant grant;
    if (const Drop drop = allocator.choose(wanted, grant); drop != Drop::none) {
      answers_.push_back(refusal_for(ia));
      return drop;
    }
    if (wanted.hint.address && !was_advertised(grant, wanted.hint) && keeps_draining_lease(ia))
      return Drop::none;
    ledger.offer(grant, request.client);
    grants_.push_back(grant);
    granted_.push_back(grant.leased.address);
    answers_.push_back({&ia, grant.leased, lease_time(grant)});
    return Drop::none;
  }

  // A Request for an address that was not advertised may be a late copy of the one that got the
  // old, and its client would never hear of the change. Only a new Solicit leads to the new
  // address.
  [[gnu::cold, gnu::noinline]] bool keeps_draining_lease(const Ia& ia) {
    Grant grant{.slot = message_.type() == Type6::request ? lease_of(ia) : nullptr};
    if (grant.slot == nullptr) return false;
    place_ = ledger.review(*grant.slot, request.client.host);
    if (grant.slot->use != Use::draining) return false;
    granted_.push_back(grant.slot->address);
    if (const Seconds lifetime = renew(grant); lifetime != 0) {
      answers_.push_back({&ia, grant.slot->leased(), lifetime});
    } else {
      answers_.push_back(refusal_for(ia));
    }
    return true;
  }

  // §18.3.3.
  [[gnu::cold, gnu::noinline]] Verdict confirm() const {
    size_t listed = 0;
    bool on_link = true;
    for (const Ia& ia : message_.ias()) {
      if (ia.is_prefix) continue;
      ia.for_each_listed([&](Prefix each) {
        ++listed;
        on_link &= is_on_link(each.address);
      });
    }
    if (listed == 0) return Drop::nothing_to_confirm;
    return reply({.status = on_link ? Status6::success : Status6::not_on_link});
  }

  // §18.3.4 and §18.3.5. Only a Request makes a binding, so that an earlier boot stage's late
  // Renew takes nothing back.
  Verdict extend() {
    for (const Ia& ia : message_.ias()) {
      Grant grant{.slot = lease_of(ia), .iaid = ia.iaid};
      if (grant.slot == nullptr) {
        answer_unknown(ia);
        continue;
      }
      grant.leased = grant.slot->leased();
      // The client may have moved to another server since it got our lease.
      const bool is_shared = message_.type() == Type6::rebind && lists_anothers(ia);
      if (is_shared && !lists(ia, grant.leased)) continue;
      const Seconds lifetime = request.client.mac ? renew(grant) : renew_for_holder(grant);
      answers_.push_back(
          {&ia, lifetime != 0 ? grant.leased : Prefix(), lifetime, Status6::success, !is_shared});
      if (answers_.size() == 1) place_ = grant.place;
    }
    if (answers_.empty() && message_.type() == Type6::rebind) return Drop::unmanaged_address;
    Verdict verdict = reply({.place = place_});
    verdict.waits_for_disk = true;
    return verdict;
  }

  // Of a link's relays, only some may report the MAC. The lease remembers whose it is.
  [[gnu::cold, gnu::noinline]] Seconds renew_for_holder(Grant& grant) const {
    const Slot& lease = *grant.slot;
    if (!lease.mac) return renew(grant);
    Request witnessed = request;
    witnessed.client.mac = lease.mac;
    witnessed.client.keyed_by_id = lease.has(change_flag::keyed_by_id);
    witnessed.client.host = ledger.snapshot().host_of(lease.mac, lease.host);
    return Exchange{witnessed, ledger, allocator, out}.renew(grant);
  }

  [[gnu::cold, gnu::noinline]] void answer_unknown(const Ia& ia) {
    bool off_link = false;
    ia.for_each_listed([&](Prefix listed) {
      off_link |= ledger.snapshot().place(listed).subnet->link != request.link &&
                  !may_be_anothers(ia, listed);
    });
    if (message_.type() == Type6::rebind && off_link) {
      answers_.push_back({.ia = &ia, .withdraws_others = true});
    } else if (message_.type() == Type6::renew || !lists_anothers(ia)) {
      answers_.push_back({.ia = &ia, .status = Status6::no_binding, .withdraws_others = off_link});
    }
  }

  // A Rebind goes to every server, and what suits the link but is not ours is another's to answer.
  bool may_be_anothers(const Ia& ia, Prefix listed) const {
    const Place place = ledger.snapshot().place(listed);
    return (ia.is_prefix || place.subnet->link == request.link) &&
           !has_say_over(place, ledger.table().find(listed.address));
  }

  [[gnu::cold, gnu::noinline]] bool lists_anothers(const Ia& ia) const {
    bool found = false;
    ia.for_each_listed([&](Prefix listed) { found |= may_be_anothers(ia, listed); });
    return found;
  }

  // §18.3.7 and §18.3.8.
  [[gnu::cold, gnu::noinline]] Verdict give_back() {
    for (const Ia& ia : message_.ias()) {
      if (lease_of(ia) == nullptr) answers_.push_back({.ia = &ia, .status = Status6::no_binding});
      ia.for_each_listed([&](Prefix listed) {
        Slot* lease = lease_at(ia, listed);
        if (lease == nullptr) return;
        if (message_.type() == Type6::decline) {
          // §18.2.8: only addresses are declined, and the client goes on using its prefixes.
          if (!ia.is_prefix) ledger.decline(*lease);
          return;
        }
        // UEFI releases one IA while it goes on using the address under the other.
        lease->iaids.remove(ia.iaid);
        if (lease->iaids.empty()) ledger.end(*lease, Event::released);
      });
    }
    Verdict verdict = reply({.status = Status6::success});
    verdict.waits_for_disk = true;
    return verdict;
  }

  Slot* lease_at(const Ia& ia, Prefix listed) const {
    Slot* lease = own_lease(listed);
    return lease != nullptr && lease->iaids.contains(ia.iaid) ? lease : nullptr;
  }

  // By the addresses that the IA lists, or else by its IAID.
  Slot* lease_of(const Ia& ia) const {
    Slot* found = nullptr;
    ia.for_each_listed(
        [&](Prefix listed) { found = found != nullptr ? found : lease_at(ia, listed); });
    if (found != nullptr) return found;
    ledger.table().for_each_of_client(request.client.key(), [&](const Slot& slot) {
      if (found == nullptr && kind_of(slot.leased()) == kind_for(ia))
        found = lease_at(ia, slot.leased());
    });
    return found;
  }

  bool is_on_link(Address address) const {
    const Subnet* subnet = ledger.snapshot().topology->subnet_at(address);
    return subnet != nullptr && subnet->link == request.link && subnet->range.contains(address);
  }

  Verdict reply(Answer6 answer) const {
    answer.ias = view(answers_);
    return write_reply6(request, answer, ledger.snapshot().server_duid, out);
  }

  const Message6& message_ = request.v6;
  Place place_{request.subnet};
  PerIa<IaAnswer> answers_;
  PerIa<Grant> grants_;
  PerIa<Address> granted_;
};

}  // namespace

[[gnu::flatten, gnu::noinline]] Verdict serve6(const Exchange& exchange) {
  return Server6(exchange).serve();
}

}  // namespace leasehold

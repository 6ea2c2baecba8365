#include "dataplane/leases/allocator.h"

#include <utility>

#include "dataplane/leases/holder_check.h"

namespace leasehold {
namespace {

constexpr unsigned probes_per_turn = 256;
constexpr uint32_t crowd_size = 8;  // newcomers turned away in one second

bool is_taken(const AddressRequest& request, Address address) {
  if (request.others == nullptr) [[likely]]
    return false;
  return std::ranges::count(request.others->taken, address) != 0;
}

bool is_a_later_ias(const AddressRequest& request, const Slot& slot) {
  const auto is_its = [&](uint32_t iaid) { return slot.iaids.contains(iaid); };
  return request.others != nullptr && slot.id == request.client.id && !is_its(request.iaid) &&
         std::ranges::any_of(request.others->later_iaids, is_its);
}

bool is_meant_for(const Pool& pool, const Client& client) {
  return std::ranges::find_first_of(pool.classes, *client.classes) != pool.classes.end();
}

// A class's pool is for its members alone, and they then use no other on that link.
[[gnu::noinline]] bool suits_classes(const Pool& pool, const AddressRequest& request) {
  if (!pool.classes.empty()) return is_meant_for(pool, request.client);
  if (request.client.classes->empty()) return true;
  return std::ranges::none_of(
      request.link.subnets(family_of(request.kind)), [&](const Subnet* subnet) {
        return std::ranges::any_of(subnet->pools, [&](const Pool& other) {
          return other.kind() == request.kind && is_meant_for(other, request.client);
        });
      });
}

// Whether all that is on the client's link now will be on the link of `subnet`. A port may be on
// the link through a subnet of the other family.
bool stays_one_link(const AddressRequest& request, const Subnet& subnet, const Topology& next) {
  const auto stays = [&](const Subnet* each) {
    return next.subnet_or_stray(each->range.first).link == subnet.link &&
           next.subnet_or_stray(each->range.last).link == subnet.link;
  };
  return std::ranges::all_of(request.link.subnets(Family::v4), stays) &&
         std::ranges::all_of(request.link.subnets(Family::v6), stays);
}

// How good a claim the client has to a slot that is listed under its key. 0 is none.
int claim(const AddressRequest& request, const Slot& slot) {
  if (slot.use == Use::declined || !request.client.is_machine_of(slot)) return 0;
  const bool same_stage = slot.id == request.client.id;
  const bool same_ia =
      request.kind == Kind::address4 || (same_stage && slot.iaids.contains(request.iaid));
  if (slot.use == Use::observed) return 1;
  if (slot.is_unused()) return same_ia ? 2 : 1;
  if (!same_ia) {
    if (request.client.keyed_by_id) return 0;  // RFC 8415 §12: one binding for each IAID
    if (is_a_later_ias(request, slot)) return 0;
  }
  return (slot.is_lease() ? 6 : 4) + (same_ia ? 4 : 0) + (same_stage ? 1 : 0);
}

Seconds queued_since(const Slot& slot, const Subnet& subnet) {
  if (!slot.has_timer()) return slot.ends;
  return slot.ends - std::min(slot.ends, slot.use == Use::offered ? subnet.policy.offer_time
                                                                  : subnet.policy.decline_time);
}

}  // namespace

bool Allocator::suits(const Pool& pool, const AddressRequest& request) const {
  return !pool.depends_on_classes || suits_classes(pool, request);
}

template <class Visitor>
void Allocator::for_each_source(const AddressRequest& request, Visitor visit) const {
  for (const Subnet* subnet : request.link.subnets(family_of(request.kind))) {
    for (const Pool& pool : subnet->pools) {
      if (pool.kind() != request.kind || !Place{subnet, &pool}.admits(request.client.host))
        continue;
      if (!suits(pool, request)) continue;
      if (visit(Source{*subnet, pool, lease_manager_.pool_states()[pool]})) return;
    }
  }
}

bool Allocator::find_held(const Subnet& subnet, const Client& client, Family family, uint32_t iaid,
                          Grant& grant) const {
  if (!lease_manager_.trusts_slots()) [[unlikely]]
    return false;
  Slot* slot = &lease_manager_.table().first_of(client.index_key);
  // A machine's lease of the other family is listed under the same MAC.
  if (slot->iaids.empty() != (family == Family::v4)) [[unlikely]]
    slot = &lease_manager_.table().at(slot->next_by_client);
  if (!client.holds(*slot, family, iaid) || slot->prefix_length != 0) [[unlikely]]
    return false;
  const Pool* pool = nullptr;
  if (client.host == nullptr) [[likely]] {
    if (!slot->is_pooled || (pool = subnet.pool_of(slot->address)) == nullptr) [[unlikely]]
      return false;
    if (pool->known_only || pool->depends_on_classes) [[unlikely]]
      return false;
  } else if (slot->host != client.host->id ||
             !is_reserved_here(slot->address, *client.host, subnet)) {
    return false;
  }
  grant.set({slot->address, 0}, {&subnet, pool, client.host}, slot);
  grant.iaid = iaid;
  grant.secondary = false;
  return true;
}

bool Allocator::is_reserved_here(Address address, const Host& host, const Subnet& subnet) const {
  return !subnet.retired && subnet.range.contains(address) &&
         lease_manager_.snapshot().topology->blocked.empty() &&
         std::any_of(host.addresses.begin(), host.addresses.end(),
                     [&](const Address& reserved) { return reserved == address; });
}

[[gnu::flatten, gnu::noinline]] Drop Allocator::choose(const AddressRequest& request,
                                                       Grant& grant) {
  const Drop reserved = choose_reserved_only(request, grant);
  if (reserved == Drop::none || is_passing(reserved)) [[unlikely]]
    return reserved;
  Drop drop = choose_own(request, grant);
  if (failed(drop) && drop == Drop::unknown_client) {
    const bool is_imported =
        lease_manager_.table().has_any_keyed_by_id() && choose_imported(request, grant);
    drop = is_imported ? Drop::none : choose_new(request, grant);
  }
  if (!failed(drop)) drop = check(request, grant);
  if (failed(drop))
    return reserved == Drop::reserved_address_busy && !is_passing(drop) ? reserved : drop;
  return probe_first(request, grant);
}

Drop Allocator::choose_reserved_only(const AddressRequest& request, Grant& grant) const {
  if (request.client.host == nullptr) return Drop::no_pool;
  const Drop drop = choose_reserved(request, grant);
  if (drop != Drop::reserved_address_busy) [[likely]]
    return drop;
  const auto holder =
      HolderCheck(lease_manager_, request.client, request.link).of_reservations(request.kind);
  if (holder == HolderCheck::Holder::gone) return choose_reserved(request, grant);
  return holder == HolderCheck::Holder::awaited ? Drop::probing : drop;
}

[[gnu::flatten, gnu::noinline]] Drop Allocator::confirm(const AddressRequest& request,
                                                        Grant& grant) const {
  const Host* host = request.client.host;
  Slot* slot = lease_manager_.table().find(request.hint.address, request.client.index_key);
  const Place place = lease_manager_.place(request.hint, slot, request.subnet);
  grant.set(request.hint, place, slot);
  if (place.subnet->link != &request.link ||
      !(host == nullptr ? place.admits(nullptr) : keeps(grant.place, request.client))) [[unlikely]]
    return Drop::address_unavailable;
  bool available = false;
  if (place.reserved_for != nullptr) {
    available = lease_manager_.is_within_reach(slot, *host, request.client.identity());
  } else if (!suits(*place.pool, request)) [[unlikely]] {
    available = slot != nullptr && !slot->is_unused() && claim(request, *slot) != 0;
  } else if (slot == nullptr) [[unlikely]] {
    available = may_add_slot(*place.subnet);
  } else {
    // Its own offer may yet wait for a probe.
    available = slot->is_unused() ? !is_suspect(request, slot) : claim(request, *slot) != 0;
  }
  if (!available) [[unlikely]]
    return Drop::address_unavailable;
  return check(request, grant);
}

[[gnu::flatten, gnu::noinline]] bool Allocator::keeps(const Place& place,
                                                      const Client& client) const {
  return lease_manager_.snapshot().keeps(place, client.host, [&](Prefix reserved) {
    return lease_manager_.is_within_reach(lease_manager_.table().find(reserved.address),
                                          *client.host, client.identity());
  });
}

ClientState Allocator::client_state(const AddressRequest& request) const {
  const Snapshot& snapshot = lease_manager_.snapshot();
  ClientState best = ClientState::none;
  if (request.client.host != nullptr) {
    snapshot.for_each_reserved(*request.client.host, request.link, request.kind,
                               [&](Prefix, const Subnet&) { best = ClientState::current; });
  }
  lease_manager_.table().for_each_of_client(request.client.index_key, [&](const Slot& slot) {
    if (!slot.was_leased() || kind_of(slot.leased()) != request.kind) return;
    if (snapshot.topology->subnet_or_stray(slot.address).link != &request.link) return;
    best = std::max(best, slot.is_lease() ? ClientState::current : ClientState::former);
  });
  return best;
}

// Of several: the one that this IA holds, else a spare one, else the one that ends first.
[[gnu::flatten, gnu::noinline]] Drop Allocator::choose_reserved(const AddressRequest& request,
                                                                Grant& grant) const {
  const Host* host = request.client.host;
  Drop drop = Drop::no_pool;
  uint64_t best = 0;
  lease_manager_.snapshot().for_each_reserved(
      *host, request.link, request.kind, [&](Prefix reserved, const Subnet& subnet) {
        if (is_taken(request, reserved.address)) return;
        Slot* slot = lease_manager_.table().find(reserved.address, request.client.index_key);
        if (!lease_manager_.is_within_reach(slot, *host, request.client.identity())) {
          if (best == 0) drop = Drop::reserved_address_busy;
          return;
        }
        constexpr uint64_t spare = uint64_t{infinite} + 2;
        uint64_t rank = spare;
        if (slot != nullptr && slot->is_lease()) {
          if (is_a_later_ias(request, *slot)) return;
          const int own = claim(request, *slot);
          rank = own != 0 ? spare + static_cast<uint64_t>(own) : spare - 1 - slot->ends;
        }
        if (rank <= best) return;
        best = rank;
        drop = Drop::none;
        grant.set(reserved, {&subnet, nullptr, host}, slot);
      });
  return drop == Drop::none ? check(request, grant) : drop;
}

Drop Allocator::choose_own(const AddressRequest& request, Grant& grant) const {
  int best = 0;
  size_t held = 0;
  lease_manager_.table().for_each_of_client(request.client.index_key, [&](Slot& slot) {
    if (kind_of(slot.leased()) != request.kind) [[unlikely]]
      return;
    const Place place = lease_manager_.place(slot.leased(), &slot, request.subnet);
    if (place.subnet->link != &request.link || place.pool == nullptr) [[unlikely]]
      return;
    if (slot.is_lease() || slot.use == Use::offered) ++held;
    const int rank = claim(request, slot);
    if (rank <= best || !place.admits(request.client.host) || is_taken(request, slot.address) ||
        !suits(*place.pool, request)) [[unlikely]]
      return;
    best = rank;
    grant.set(slot.leased(), place, &slot);
  });
  if (held >= max_leases_per_client) [[unlikely]] {
    if (best == 0 || grant.slot->is_unused() || grant.slot->use == Use::observed)
      return Drop::too_many_leases;
  }
  return best != 0 ? Drop::none : Drop::unknown_client;
}

// A lease that came without a MAC is listed under its client-id or DUID, and not under the client.
[[gnu::cold, gnu::noinline]] bool Allocator::choose_imported(const AddressRequest& request,
                                                             Grant& grant) const {
  bool found = false;
  if (request.client.keyed_by_id || request.client.id == 0) return found;
  lease_manager_.table().for_each_of_client(request.client.id, [&](Slot& slot) {
    if (found || !slot.is_lease() || kind_of(slot.leased()) != request.kind ||
        is_taken(request, slot.address) ||
        (request.kind != Kind::address4 && !slot.iaids.contains(request.iaid)))
      return;
    grant.set(slot.leased(), lease_manager_.snapshot().place(slot.leased()), &slot);
    const Place& place = grant.place;
    found = place.subnet->link == &request.link && place.pool != nullptr &&
            place.admits(request.client.host) && suits(*place.pool, request);
  });
  return found;
}

// A flood of DISCOVERs from made-up MACs never asks twice, and a real client does. So while
// newcomers are being turned away in numbers, addresses go only to those who ask again.
[[gnu::flatten, gnu::noinline]] Drop Allocator::choose_new(const AddressRequest& request,
                                                           Grant& grant) {
  PoolState* first = nullptr;
  for_each_source(request,
                  [&](const Source& source) { return (first = &source.state) != nullptr; });
  if (first == nullptr) {
    const auto has_pool = [&](const Subnet* subnet) {
      return std::ranges::any_of(subnet->pools, [&](const Pool& pool) {
        return pool.kind() == request.kind && pool.known_only && request.client.host == nullptr;
      });
    };
    return std::ranges::any_of(request.link.subnets(family_of(request.kind)), has_pool)
               ? Drop::not_known
               : Drop::no_pool;
  }
  if (lease_manager_.now() <= first->crowded_until && !asked_before(request.client)) {
    note_newcomer_refused(*first);
    return Drop::pool_full;
  }

  if (request.hint.address && choose_hinted(request, grant)) return Drop::none;
  Drop drop = Drop::pool_full;
  for_each_source(request, [&](const Source& source) {
    drop = choose_unused(source, grant);
    return drop != Drop::pool_full;
  });
  if (drop != Drop::pool_full) return drop;
  if (!lease_manager_.is_settled()) return Drop::reconfiguring;
  if (choose_oldest(request, {Use::free}, grant) ||
      choose_oldest(request, {Use::doubtful}, grant) ||
      choose_oldest(request, {Use::offered}, grant) ||
      choose_oldest(request, {Use::observed, Use::declined}, grant)) {
    return Drop::none;
  }
  if (lease_manager_.withholds()) drop = why_pools_are_full(request);
  if (!is_passing(drop) && !asked_before(request.client)) note_newcomer_refused(*first);
  return drop;
}

bool Allocator::choose_hinted(const AddressRequest& request, Grant& grant) const {
  const Place place = lease_manager_.snapshot().place(request.hint);
  if (place.subnet->link != &request.link || place.pool == nullptr) return false;
  if (place.pool->kind() != request.kind || !place.admits(request.client.host)) return false;
  if (!suits(*place.pool, request)) return false;
  Slot* slot = lease_manager_.table().find(request.hint.address);
  grant = {request.hint, place, slot};
  if (slot == nullptr) return may_add_slot(*place.subnet);
  return slot->is_unused() && slot->use != Use::withheld && !is_suspect(request, slot);
}

// An address that was never leased: one whose offer lapsed, or the next of the cursor.
Drop Allocator::choose_unused(const Source& source, Grant& grant) const {
  const Snapshot& snapshot = lease_manager_.snapshot();
  LeaseTable& table = lease_manager_.table();
  PoolState& state = source.state;
  const auto takes = [&](Prefix leased, Slot* slot) {
    grant = {leased, snapshot.place_in(source.subnet, leased), slot};
    return grant.place.pool != nullptr;
  };

  if (state.free.front != 0) {
    Slot& slot = table.at(state.free.front);
    if (slot.ends == 0 && takes(slot.leased(), &slot)) return Drop::none;
  }
  if (state.slot_count == source.pool.size() || !may_add_slot(source.subnet))
    return Drop::pool_full;
  if (std::exchange(state.searched_serial, snapshot.serial) != snapshot.serial)
    state.cursor.start_round();
  for (unsigned probe = 0; probe < probes_per_turn; ++probe, state.cursor.advance()) {
    const std::optional<Prefix> next = state.cursor.peek();
    if (!next) return Drop::pool_full;
    lease_manager_.prefetch(state.cursor.guess(4));  // a burst may take many from one pool
    Slot* slot = table.find(next->address);
    if ((slot == nullptr || slot->use == Use::gone) && takes(*next, slot)) return Drop::none;
  }
  return Drop::searching;
}

// The front of these queues, from the pool where it has waited longest.
[[gnu::cold, gnu::noinline]] bool Allocator::choose_oldest(const AddressRequest& request,
                                                           std::initializer_list<Use> uses,
                                                           Grant& grant) const {
  std::optional<Seconds> oldest;
  for_each_source(request, [&](const Source& source) {
    for (const Use use : uses) {
      const SlotId front = source.state.queue(use)->front;
      if (front == 0) continue;
      Slot& slot = lease_manager_.table().at(front);
      const Seconds since = queued_since(slot, source.subnet);
      if (!slot.is_unused() &&
          (since + least_hold > lease_manager_.now() || request.client.is_machine_of(slot)))
        continue;
      const Place place = lease_manager_.snapshot().place_in(source.subnet, slot.leased());
      if (place.pool == nullptr || (oldest && *oldest <= since)) continue;
      oldest = since;
      grant = {slot.leased(), place, &slot};
    }
    return false;
  });
  return oldest.has_value();
}

[[gnu::noinline]] bool Allocator::may_add_slot(const Subnet& subnet) const {
  uint64_t slots = 0;
  for (const Pool& pool : subnet.pools) slots += lease_manager_.pool_states()[pool].slot_count;
  return slots < subnet.policy.max_leases;
}

// Completes a grant, or says what it must wait for.
Drop Allocator::check(const AddressRequest& request, Grant& grant) const {
  grant.iaid = request.iaid;
  grant.secondary = request.taken_count() != 0;
  if (grant.slot == nullptr && lease_manager_.table().room() <= request.taken_count()) [[unlikely]]
    return Drop::out_of_memory;
  if (!is_restricted_ || (grant.slot != nullptr && grant.slot->is_lease())) [[likely]]
    return Drop::none;
  return check_restrictions(request, grant);
}

[[gnu::noinline]] Drop Allocator::check_restrictions(const AddressRequest& request,
                                                     const Grant& grant) const {
  if (fence_ != nullptr && !passes_fence(request, grant.leased)) return Drop::reconfiguring;
  return check_other_nodes(request, grant);
}

// For an address that has no lease. In a grace, the pinned ones are those that the other nodes keep
// for their holders.
Drop Allocator::check_other_nodes(const AddressRequest& request, const Grant& grant) const {
  const Snapshot& snapshot = lease_manager_.snapshot();
  const Host* host = grant.place.reserved_for;
  Slot* slot = grant.slot;
  if (slot != nullptr && lease_manager_.may_be_served_elsewhere(*slot)) {
    const bool is_last_holder =
        slot->client_key() != 0 &&
        (request.client.is_machine_of(*slot) ||
         (host != nullptr && is_hosts_own(snapshot, *slot, *host, request.client.identity())));
    if (!is_last_holder) {
      lease_manager_.lapse(*slot);  // an offer or a quarantine that a full pool would end
      if (snapshot.is_in_grace()) return Drop::no_quorum;
      return slot->is_pinned ? Drop::address_withheld : Drop::awaiting_standbys;
    }
    if (slot->is_pinned) return Drop::none;
  }
  if (!snapshot.is_in_grace() || (host != nullptr && host->is_agreed_on())) return Drop::none;
  return Drop::no_quorum;
}

[[gnu::cold, gnu::noinline]] Drop Allocator::why_pools_are_full(
    const AddressRequest& request) const {
  uint64_t withheld = 0;
  for_each_source(request, [&](const Source& source) {
    withheld += source.state.counts[Use::withheld].get();
    return false;
  });
  if (withheld == 0) return Drop::pool_full;
  if (lease_manager_.snapshot().is_in_grace()) return Drop::no_quorum;
  return lease_manager_.table().has_any_in_rounds() ? Drop::awaiting_standbys
                                                    : Drop::address_withheld;
}

[[gnu::cold, gnu::noinline]] bool Allocator::passes_fence(const AddressRequest& request,
                                                          const Prefix& leased) const {
  const Host* host = fence_->host_of(request.client.mac,
                                     request.client.host != nullptr ? request.client.host->id : 0);
  const Place place = fence_->place(leased);
  return fence_->keeps(place, host, [](Prefix) { return true; }) &&
         stays_one_link(request, *place.subnet, *fence_->topology);
}

bool Allocator::asked_before(const Client& client) {
  const uint64_t hash = mix(client.key());
  const auto fingerprint = static_cast<uint32_t>(hash >> 32) | 1;
  return std::exchange(turned_away_[hash & (turned_away_.size() - 1)], fingerprint) == fingerprint;
}

void Allocator::note_newcomer_refused(PoolState& state) const {
  const Seconds now = lease_manager_.now();
  if (std::exchange(state.refused_at, now) != now) state.refusals = 0;
  if (++state.refusals >= crowd_size) state.crowded_until = now + 1;
}

}  // namespace leasehold

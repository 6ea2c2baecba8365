#pragma once

#include "dataplane/leases/change_queue.h"
#include "dataplane/leases/client.h"
#include "dataplane/leases/lease_table.h"
#include "dataplane/leases/neighbour_messages.h"
#include "dataplane/leases/probe_cache.h"
#include "dataplane/snapshot/snapshot.h"

namespace leasehold {

// What becomes of a lease when it loses its place.
enum class Eviction : uint8_t { at_end, at_renewal, now };

// An address that a client may have.
struct Grant {
  Prefix leased;
  Place place;
  Slot* slot = nullptr;  // null if the address has none yet
  uint32_t iaid = 0;
  bool secondary = false;  // for a further IA of the same message

  void set(Prefix its_leased, Place its_place, Slot* its_slot) {
    leased.address = its_leased.address;
    leased.length = its_leased.length;
    place = its_place;
    slot = its_slot;
  }
};

// Every step in the life of an address. Each one changes the table and, unless it concerns a mere
// offer, writes the change that the store will keep.
class LeaseManager {
 public:
  static constexpr size_t max_declined_per_client = 4;
  static constexpr Seconds max_reserved_quarantine = 60;

  // With `trusts_slots`, what a slot says of its pool spares a look into the snapshot.
  explicit LeaseManager(uint64_t seed, bool trusts_slots = false, bool withholds = false)
      : trusts_slots_(trusts_slots), withholds_(withholds), table_(seed) {}

  // The former snapshot must still be there.
  void adopt(const Snapshot& snapshot, const PoolStates& pool_states);
  // Until every slot is checked against a new snapshot, their pools and the order of reuse may be
  // wrong.
  void set_settled(bool settled) {
    is_settled_ = settled;
    slots_know_pools_ = settled && trusts_slots_;
  }
  void set_eviction(Eviction eviction) { eviction_ = eviction; }
  void set_time(Seconds now) { now_ = now; }

  bool has_snapshot() const { return snapshot_ != nullptr; }
  const Snapshot& snapshot() const { return *snapshot_; }
  const PoolStates& pool_states() const { return *pool_states_; }
  bool is_settled() const { return is_settled_; }
  bool trusts_slots() const { return slots_know_pools_; }
  // Counts the changes of what a request's layout depends on, such as the topology.
  uint64_t topology_serial() const { return topology_serial_; }
  Seconds now() const { return now_; }
  Seconds ago(Seconds duration) const { return now_ - std::min(now_, duration); }
  LeaseTable& table() { return table_; }
  const LeaseTable& table() const { return table_; }
  ChangeQueue& change_queue() { return change_queue_; }
  const ChangeQueue& change_queue() const { return change_queue_; }
  NeighbourReports& reports() { return reports_; }
  ProbeCache& questions() { return questions_; }
  // A relay is looked at again under each snapshot.
  uint64_t relay_question(Address address) const {
    return ProbeCache::key(ProbeCache::Topic::relay, address, snapshot_->serial);
  }

  // As Snapshot::place(), but quick for an address with a slot in a pool of the `likely` subnet.
  Place place(Prefix leased, const Slot* slot, const Subnet& likely) const {
    if (slots_know_pools_ && slot != nullptr && slot->is_pooled) [[likely]] {
      if (const Pool* pool = likely.pool_of(leased.address, leased.length)) [[likely]]
        return {&likely, pool};
    }
    const Place found = snapshot_->place(leased);
    return {found.subnet, found.pool, found.reserved_for};
  }

  // Keeps a pool address for the client until its offer-time is up.
  void offer(Grant& grant, const Client& client) {
    // A reserved address is its host's already, and so is a lease.
    if (grant.place.pool != nullptr && (grant.slot == nullptr || !grant.slot->is_lease()))
      make_offer(grant, client);
  }
  // The same, but the offer must wait until control has found the address silent.
  void offer_after_probe(Grant& grant, const Client& client);
  // Control is to probe it. False if it has already been asked within this second.
  bool ask_for_probe(Address address) {
    if (!questions_.should_ask(ProbeCache::key(ProbeCache::Topic::probe, address), now_))
      return false;
    reports_.add({address, {}, {}, NeighbourReport::Kind::wants_probe});
    return true;
  }
  bool was_silent(Address address, Seconds within) const {
    return questions_.answer_since(ProbeCache::key(ProbeCache::Topic::probe, address),
                                   ago(within)) == ProbeCache::Answer::silent;
  }
  // Starts or extends a lease.
  void bind(Family family, Grant& grant, const Client& client, Seconds lease_time);
  void end(Slot& lease, Event event);
  void decline(Slot& lease);
  // Ends a lease, a quarantine or an observation that its machine has not given up.
  void end_use(Slot& slot, Event event);
  // Ends an offer, a lease or a quarantine as if its time were up.
  void lapse(Slot& slot);

  // In a cluster, a node that is cut off goes on serving the leases that it knows. So an address
  // whose lease ends is withheld from other machines until every node has heard of that.
  bool withholds() const { return withholds_; }
  bool may_be_served_elsewhere(const Slot& slot) const {
    return withholds_ &&
           (slot.is_lease() || slot.use == Use::withheld || slot.use == Use::declined ||
            (slot.use == Use::offered && slot.has(offered_back)));
  }
  // For an address whose host has changed. The table needs room for it.
  void withhold(Prefix reserved, bool is_pinned);

  // Holds a lease against the snapshot, and drains, evicts or restores it.
  void review(Slot& lease, const Place& place, const Host* host);
  void review(Slot& lease, const Host* host) {
    review(lease, snapshot_->place(lease.leased()), host);
  }
  // Has the next renewal of a draining lease refused.
  void evict(Slot& lease);
  // Moves a slot in any use to the pool that now covers it.
  void rehome(Slot& slot);
  // Takes in an address from the store, unless the table has it.
  void load(const Slot& stored);
  // What a shortened one has no room for.
  void load_told_end(Address address, Seconds told_end);

  // Fetches what tells whether an address is free.
  void prefetch(Address address) const {
    snapshot_->hosts->prefetch(address);
    prefetch_line(table_.key_of(address).bucket);
  }

  bool is_within_reach(const Slot* slot, const Host& host, Identity client) const {
    return leasehold::is_within_reach(*snapshot_, slot, host, client);
  }
  // Whether the host has reservations of this kind on the link, and none is within reach.
  bool awaits_reservation(const Host& host, const Link& link, Kind kind, Identity client) const;

 private:
  Slot& slot_for(Grant& grant, const Client& client);
  void make_offer(Grant& grant, const Client& client);
  void hold(Slot& slot, const Grant& grant, const Client& client);
  void bind_anew(Grant& grant, const Client& client, Seconds ends);
  void note_new_holder(const Slot& lease, const Host& host);
  void restore(Slot& lease);
  void drain(Slot& lease);
  void set_free(Slot& slot);
  ChangeHead head_of(const Slot& slot, Event event, State state) const;
  void record(const Slot& slot, Event event, State state);
  void record_binding(Family family, Slot& lease, const Client& client, Event event,
                      uint8_t stored);

  const Snapshot* snapshot_ = nullptr;
  const PoolStates* pool_states_ = nullptr;
  Seconds now_ = 0;
  Eviction eviction_ = Eviction::at_end;
  const bool trusts_slots_;
  const bool withholds_;
  bool is_settled_ = true;
  bool slots_know_pools_ = false;
  uint64_t topology_serial_ = 0;
  ChangeQueue change_queue_;
  NeighbourReports reports_;
  ProbeCache questions_;
  LeaseTable table_;
};

}  // namespace leasehold

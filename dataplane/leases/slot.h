#pragma once

#include "dataplane/snapshot/snapshot.h"
#include "lease-db/change.h"

namespace leasehold {

// A slot's number in its table. 0 is none.
using SlotId = uint32_t;

enum class Use : uint8_t {
  vacant,    // the slot stands for no address
  free,      // in a pool, waiting for its turn
  doubtful,  // the same, but unverified, so that its turn comes last
  withheld,  // its lease is over, but another node of the cluster may not know that yet
  gone,      // in no pool; remembered for a while, so that its last holder can be refused
  offered,
  active,
  draining,
  relay,  // a relay has it
  declined,
  observed,  // in use without a lease; `ends` is when it was marked, or proven by a probe
  count_,
};

// Flags of a slot that are never stored.
inline constexpr uint8_t row_has_hostname = 1 << 5;
inline constexpr uint8_t row_has_relay_data = 1 << 6;
inline constexpr uint8_t offered_back = 1 << 7;  // to its last holder
inline constexpr uint8_t row_contents = row_has_hostname | row_has_relay_data;

constexpr uint8_t contents_of(bool has_hostname, bool has_relay_data) {
  return (has_hostname ? row_has_hostname : 0) | (has_relay_data ? row_has_relay_data : 0);
}

// The IAIDs that share one lease, the latest last. UEFI holds two at once.
class Iaids {
 public:
  static constexpr size_t capacity = 3;

  bool contains(uint32_t iaid) const {
    for (size_t i = 0; i < count_; ++i) {
      if (at(i) == iaid) return true;
    }
    return false;
  }
  bool is_just(uint32_t iaid) const { return count_ == 1 && at(0) == iaid; }
  bool empty() const { return count_ == 0; }
  void clear() { count_ = 0; }
  // When full, forgets the oldest.
  void add(uint32_t iaid) {
    remove(count_ == capacity && !contains(iaid) ? at(0) : iaid);
    store_be32(&wire_[size_t{4} * count_], iaid);
    ++count_;
  }
  void remove(uint32_t iaid);
  Bytes wire() const { return {wire_.data(), size_t{4} * count_}; }

  // An IPv4 lease has no IAIDs, and keeps this in their room.
  const RelaySummary& relay_summary() const { return wire_; }
  void set_relay_summary(const RelaySummary& summary) { wire_ = summary; }
  // That of the lease's last change, in either family. A slot has no other bits to spare.
  Stage stage() const { return stage_; }
  void set_stage(Stage stage) { stage_ = stage; }

 private:
  uint32_t at(size_t index) const { return load_be32(&wire_[4 * index]); }

  std::array<uint8_t, 4 * capacity> wire_{};
  Stage stage_ : 6 = Stage::unknown;
  uint8_t count_ : 2 = 0;
};

// All that a worker knows of one address, in one cache line. Text stays in the store.
struct alignas(64) Slot {
  Address address;
  uint64_t id = 0;  // the digest of the latest client-id or DUID
  Mac mac;
  uint16_t chunk : 10 = 0;
  uint16_t is_pinned : 1 = 0;  // a dead node may be serving it, so it stays with its last holder
  uint16_t is_pooled : 1 = 0;  // as its Membership says, which lies in another line
  // Each of these counts in one use only.
  uint16_t may_be_in_use : 1 = 0;     // offered: though no REQUEST has come
  uint16_t has_started_over : 1 = 0;  // draining: its client has since asked for any address
  uint16_t has_expired : 1 = 0;       // unused: its last holder did not give it up
  uint16_t lengthens_lease : 1 = 0;   // imported: see import_lease()
  SlotId next_by_address = 0;
  SlotId next_by_client = 0;
  Seconds ends = 0;  // for a free address: 0 if it was never leased
  HostId host = 0;
  Iaids iaids;
  Use use = Use::vacant;
  uint8_t prefix_length = 0;
  uint8_t flags = 0;  // those of change_flag that last

  // From the address's stored row.
  static Slot from(Change row);

  Identity identity() const { return {mac, id}; }
  Prefix leased() const { return {address, prefix_length}; }
  bool is_lease() const { return use == Use::active || use == Use::draining; }
  bool is_unused() const { return use >= Use::free && use <= Use::gone; }
  bool has_timer() const { return use >= Use::gone && use <= Use::declined; }
  bool has(uint16_t flag) const { return (flags & flag) != 0; }
  // Whether the machine that it names holds it or once did, rather than just had it offered.
  bool was_leased() const { return use == Use::offered ? has(offered_back) : ends != 0; }
  // What its holder, present or last, is looked up by. 0 for none.
  uint64_t client_key() const { return has(change_flag::keyed_by_id) ? id : mac_bits(); }
  // As Mac::bits(), in one load.
  uint64_t mac_bits() const {
    return load<uint64_t>(reinterpret_cast<const uint8_t*>(this) + offsetof(Slot, mac) - 2) >> 16;
  }
};
static_assert(sizeof(Slot) == 64);

// The end that a stored lease's client was last told.
Seconds told_end_of(Change row);

// Whether the slot names the machine of a client that is `host`.
bool is_hosts_own(const Snapshot& snapshot, const Slot& slot, const Host& host, Identity client);
// Whether a client that is `host` may take its reserved address from whatever the slot says now.
bool is_within_reach(const Snapshot& snapshot, const Slot* slot, const Host& host, Identity client);

}  // namespace leasehold

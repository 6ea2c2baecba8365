#include "dataplane/leases/probed_addresses.h"

namespace leasehold {
namespace {

constexpr uint32_t most_probes_ahead = 1000;  // in a second; the rest are for clients that wait
constexpr unsigned most_cursor_steps = 64;
constexpr unsigned pools_per_slice = 16;

}  // namespace

bool ProbedAddresses::take(Address address) {
  const bool is_fresh = lease_manager_.was_silent(address, fresh_for);
  lease_manager_.questions().forget(ProbeCache::key(ProbeCache::Topic::probe, address));
  return is_fresh;
}

void ProbedAddresses::count_probe() {
  probes_ = probes_now() + 1;
  second_ = lease_manager_.now();
}

void ProbedAddresses::top_up(const Place& place, Address taken) {
  PoolState& state = lease_manager_.pool_states()[*place.pool];
  state.wanted_at = lease_manager_.now();
  if (state.refresh_at == 0) schedule(*place.pool);
  probe_next(place, depth, taken);
}

void ProbedAddresses::schedule(const Pool& pool) {
  if (due_.full()) return;
  due_.push_back({pool.range.first, lease_manager_.now() + (fresh_for - refresh_after) - 1});
  lease_manager_.pool_states()[pool].refresh_at = due_.back().at;
}

bool ProbedAddresses::refresh(unsigned worker) {
  const Seconds now = lease_manager_.now();
  unsigned done = 0;
  for (; done < pools_per_slice && is_due(); ++done) {
    const Due due = due_.front();
    due_.pop_front();
    const Subnet& subnet = lease_manager_.snapshot().topology->subnet_or_stray(due.in_pool);
    const Pool* pool = subnet.pool_of(due.in_pool);
    if (pool == nullptr || subnet.link->owner != worker) continue;
    PoolState& state = lease_manager_.pool_states()[*pool];
    if (state.refresh_at != due.at) continue;  // the pool has changed since
    state.refresh_at = 0;
    if (!pool->probes(now) || now > state.wanted_at + kept_for) continue;
    schedule(*pool);
    probe_next({&subnet, pool}, idle_depth, {});
  }
  return done != 0;
}

// In the Allocator's order: lapsed offers, the cursor's addresses, and those that were leased.
void ProbedAddresses::probe_next(const Place& place, size_t count, Address except) {
  const Snapshot& snapshot = lease_manager_.snapshot();
  const LeaseTable& table = lease_manager_.table();
  const PoolState& state = lease_manager_.pool_states()[*place.pool];
  if (probes_now() >= most_probes_ahead) return;
  count = std::min<uint64_t>(count, place.pool->size() / 4);  // never a whole pool
  const auto visit = [&](Address address) {
    if (address == except) return;
    probe(address);
    --count;
  };
  SlotId id = state.free.front;
  for (; count != 0 && id != 0 && table.at(id).ends == 0; id = table.next_in_queue(id))
    visit(table.at(id).address);
  PoolCursor cursor = state.cursor;
  if (state.searched_serial != snapshot.serial) cursor.start_round();
  for (unsigned step = 0; count != 0 && step < most_cursor_steps; ++step, cursor.advance()) {
    const std::optional<Prefix> next = cursor.peek();
    if (!next) break;
    if (table.find(next->address) == nullptr &&
        snapshot.place_in(*place.subnet, *next).pool != nullptr)
      visit(next->address);
  }
  if (cursor.peek() && state.slot_count != place.pool->size()) return;
  for (; count != 0 && id != 0; id = table.next_in_queue(id)) visit(table.at(id).address);
}

void ProbedAddresses::probe(Address address) {
  if (!lease_manager_.was_silent(address, refresh_after) && lease_manager_.ask_for_probe(address))
    count_probe();
}

}  // namespace leasehold

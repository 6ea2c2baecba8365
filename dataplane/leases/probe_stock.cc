#include "dataplane/leases/probe_stock.h"

namespace leasehold {
namespace {

constexpr uint32_t most_probes_ahead = 1000;  // in a second; the rest are for clients that wait
constexpr unsigned most_cursor_steps = 64;
constexpr unsigned pools_per_slice = 16;

}  // namespace

bool ProbeStock::take(Address address) {
  const bool is_fresh = ledger_.was_silent(address, fresh_for);
  ledger_.questions().forget(Questions::key(Questions::Topic::probe, address));
  return is_fresh;
}

void ProbeStock::count_probe() {
  probes_ = probes_now() + 1;
  second_ = ledger_.now();
}

void ProbeStock::top_up(const Place& place, Address taken) {
  PoolState& state = ledger_.stock()[*place.pool];
  state.wanted_at = ledger_.now();
  if (state.refresh_at == 0) schedule(*place.pool);
  probe_next(place, depth, taken);
}

void ProbeStock::schedule(const Pool& pool) {
  if (due_.full()) return;
  due_.push_back({pool.range.first, ledger_.now() + (fresh_for - refresh_after) - 1});
  ledger_.stock()[pool].refresh_at = due_.back().at;
}

bool ProbeStock::refresh(unsigned worker) {
  const Seconds now = ledger_.now();
  unsigned done = 0;
  for (; done < pools_per_slice && is_due(); ++done) {
    const Due due = due_.front();
    due_.pop_front();
    const Subnet& subnet = ledger_.snapshot().topology->subnet_or_stray(due.in_pool);
    const Pool* pool = subnet.pool_of(due.in_pool);
    if (pool == nullptr || subnet.link->owner != worker) continue;
    PoolState& state = ledger_.stock()[*pool];
    if (state.refresh_at != due.at) continue;  // the pool has changed since
    state.refresh_at = 0;
    if (!pool->probes(now) || now > state.wanted_at + kept_for) continue;
    schedule(*pool);
    probe_next({&subnet, pool}, idle_depth, {});
  }
  return done != 0;
}

// In the Allocator's order: lapsed offers, the cursor's addresses, and those that were leased.
void ProbeStock::probe_next(const Place& place, size_t count, Address except) {
  const Snapshot& snapshot = ledger_.snapshot();
  const LeaseTable& table = ledger_.table();
  const PoolState& state = ledger_.stock()[*place.pool];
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
  Cursor cursor = state.cursor;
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

void ProbeStock::probe(Address address) {
  if (!ledger_.was_silent(address, refresh_after) && ledger_.ask_for_probe(address)) count_probe();
}

}  // namespace leasehold

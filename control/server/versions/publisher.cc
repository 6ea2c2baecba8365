#include "control/server/versions/publisher.h"

#include <utility>

#include "base/ranges.h"
#include "control/config/compile.h"
#include "lease-db/store.h"

namespace leasehold::server {
namespace {

std::vector<Range> arriving_ranges(const Topology& topology) {
  std::vector<Range> ranges;
  for (const Subnet& subnet : topology.subnets) {
    if (subnet.link->arriving)
      for_each_range(subnet, [&](Range range) { ranges.push_back(range); });
  }
  return merged(std::move(ranges));
}

// Whether the owner's table lacks the row. Of a subnet that was not there, it had only the leases.
bool is_new_to(unsigned owner, const ChangeHead& row, const Topology* before) {
  if (before == nullptr) return true;
  if (before->subnet_or_stray(row.address).link->owner != owner) return true;
  return row.state == State::ended && before->subnet_at(row.address) == nullptr;
}

// One owner's rows. Queues are rebuilt in the order that the store numbered their members.
struct Delivery {
  std::vector<Slot> slots;
  std::vector<std::pair<Seq, Slot>> queued;
  std::vector<NeighbourUpdate> observed;
  std::vector<std::pair<Address, Seconds>> told_ends;

  void add(Seq seq, Change row, const Publisher::Withheld& withheld) {
    Slot slot = Slot::from(row);
    if (slot.is_unused() && seq > withheld.ended_after) slot.use = Use::withheld;
    slot.is_pinned = withheld.is_pinned && slot.use != Use::gone;
    if (slot.has(change_flag::shortened)) told_ends.emplace_back(slot.address, told_end_of(row));
    if (slot.is_lease()) return slots.push_back(slot);
    queued.emplace_back(seq, slot);
  }

  void finish() {
    std::vector<std::pair<Seq, size_t>> order;
    for (size_t i = 0; i < queued.size(); ++i) order.emplace_back(queued[i].first, i);
    std::ranges::sort(order);
    for (const auto& [seq, index] : order) slots.push_back(queued[index].second);
    queued = {};
  }
};

}  // namespace

std::shared_ptr<const PublishedSnapshot> Publisher::current() const {
  const std::scoped_lock lock(mutex_);
  return current_;
}

void Publisher::fence(const Snapshot* next) {
  worker_pool_.command([&](unsigned) { return Fence{next}; });
}

std::vector<Range> Publisher::affected_ranges(const Snapshot& next,
                                              std::span<const Range> changed) {
  constexpr size_t max_listed = 16'384;
  struct Finding {
    std::vector<Address> list = std::vector<Address>(max_listed);
    size_t count = 0;
  };
  std::vector<Finding> findings(worker_pool_.size());
  worker_pool_.command([&](unsigned worker) {
    return ListAffected{&next, changed, findings[worker].list, &findings[worker].count};
  });
  std::vector<Range> ranges;
  for (const auto& [list, count] : findings) {
    if (count > max_listed) return {Range::everything()};
    for (const Address address : std::span(list).first(count)) ranges.push_back({address, address});
  }
  return merged(std::move(ranges));
}

void Publisher::publish(Snapshot snapshot, Eviction eviction, const ChangeScope& scope) {
  const std::shared_ptr<const Topology> topology = snapshot.topology;
  const auto before = adopt(std::move(snapshot), eviction, scope);
  if (before && before->snapshot.topology == topology) return;
  load_arriving(before ? before->snapshot.topology.get() : nullptr, *topology, eviction);
}

void Publisher::prepare(Snapshot snapshot) { adopt(std::move(snapshot), Eviction::at_end, {}); }

std::shared_ptr<const PublishedSnapshot> Publisher::adopt(Snapshot snapshot, Eviction eviction,
                                                          const ChangeScope& scope) {
  // The workers read the old published snapshot until they have adopted the new one.
  const std::shared_ptr<const PublishedSnapshot> before = current();
  const bool same_topology = before && before->snapshot.topology == snapshot.topology;
  snapshot.serial = before ? before->snapshot.serial + 1 : 0;
  auto pool_states = same_topology
                         ? before->pool_states
                         : std::make_shared<const PoolStates>(
                               snapshot.topology, before ? before->pool_states.get() : nullptr,
                               seed_ + snapshot.serial);
  const auto after = std::make_shared<const PublishedSnapshot>(
      PublishedSnapshot{std::move(snapshot), std::move(pool_states)});
  {
    const std::scoped_lock lock(mutex_);
    current_ = after;
  }
  worker_pool_.command([&](unsigned) {
    return Adopt{&after->snapshot, after->pool_states.get(), eviction,
                 scope.everything, scope.addresses,          scope.macs,
                 scope.ranges};
  });
  return before;
}

// The former owners have let go, and all that they wrote is in the store.
void Publisher::load_arriving(const Topology* before, const Topology& after, Eviction eviction) {
  std::vector<Delivery> deliveries(worker_pool_.size());
  const std::vector<Range> ranges =
      before != nullptr ? arriving_ranges(after) : std::vector{Range::everything()};
  const Withheld kept = withheld();
  const bool is_first = !std::exchange(has_loaded_, true);
  if (!ranges.empty()) {
    store_.scan_rows(ranges, [&](Seq seq, Change row) {
      const ChangeHead head = row.head();
      const unsigned owner = after.subnet_or_stray(head.address).link->owner;
      if (is_new_to(owner, head, before)) deliveries[owner].add(seq, row, kept);
      return true;
    });
  }
  if ((is_first || !ranges.empty()) && observations) {
    for (const NeighbourUpdate& update : observations()) {
      const Link& link = *after.subnet_or_stray(update.address).link;
      if (is_first || link.arriving) deliveries[link.owner].observed.push_back(update);
    }
  }
  worker_pool_.command([&](unsigned worker) {
    deliveries[worker].finish();
    worker_pool_.reserve(worker,
                         deliveries[worker].slots.size() + deliveries[worker].observed.size());
    return Load{deliveries[worker].slots,
                eviction,
                deliveries[worker].observed,
                deliveries[worker].told_ends,
                {kept.reserved, kept.is_pinned}};
  });
}

}  // namespace leasehold::server

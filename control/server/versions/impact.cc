#include "control/server/versions/impact.h"

#include <fmt/core.h>

#include <map>

#include "base/ranges.h"
#include "control/server/versions/retained_ranges.h"
#include "control/server/versions/topology_change.h"
#include "dataplane/leases/slot.h"
#include "lease-db/store.h"

namespace leasehold::server {
namespace {

void add_displaced(Impact& impact, const Slot& lease, std::string_view host_name) {
  ++impact.displaced;
  impact.last_end = std::max(impact.last_end, lease.ends);
  if (impact.named.size() < Impact::max_named)
    impact.named.push_back({lease.leased(), lease.mac, lease.ends, std::string(host_name)});
}

class Assessor {
 public:
  Assessor(const Snapshot& next, config::Removal removal) : next_(next), removal_(removal) {}

  // A host's pool lease depends on who holds its reserved address, so it is judged last.
  void add(Change row, bool is_parted) {
    const Slot slot = Slot::from(row);
    if (slot.is_unused()) return;
    const Place place = next_.place(slot.leased());
    const Host* host = next_.host_of(slot.mac, slot.host);
    const bool gives_way = removal_ == config::Removal::revoke && slot.use == Use::active;
    if (place.reserved_for != nullptr && !gives_way &&
        (!slot.is_lease() || place.reserved_for != host || host->has_other_selectors())) {
      perhaps_out_of_reach_.emplace(slot.address, slot);
    }
    if (!slot.is_lease()) return;
    const std::string_view host_name = text_of(row.attribute(Attribute::host));
    if (host != nullptr && place.pool != nullptr && host->has_reservations()) {
      deferred_.push_back({slot, std::string(host_name), is_parted});
    } else {
      judge(slot, place, host, host_name, is_parted);
    }
  }

  Impact finish() {
    for (const auto& [slot, host_name, is_parted] : deferred_)
      judge(slot, next_.place(slot.leased()), next_.host_of(slot.mac, slot.host), host_name,
            is_parted);
    return std::move(impact_);
  }

 private:
  struct Deferred {
    Slot slot;
    std::string host_name;
    bool is_parted;
  };

  void judge(const Slot& lease, const Place& place, const Host* host, std::string_view host_name,
             bool is_parted) {
    const bool kept = next_.keeps(place, host, [&](Prefix reserved) {
      const auto found = perhaps_out_of_reach_.find(reserved.address);
      return !lease.has(change_flag::secondary) &&
             (found == perhaps_out_of_reach_.end() ||
              is_within_reach(next_, &found->second, *host, lease.identity()));
    });
    if (lease.use != Use::active) {
      impact_.restored += kept ? 1 : 0;
      return;
    }
    if (kept && !is_parted) return;
    impact_.stranded += kept ? 1 : 0;
    add_displaced(impact_, lease, host_name);
  }

  const Snapshot& next_;
  const config::Removal removal_;
  Impact impact_;
  std::map<Address, Slot> perhaps_out_of_reach_;
  std::vector<Deferred> deferred_;
};

}  // namespace

Impact assess(const Topology& before, const Snapshot& next, config::Removal removal,
              const Store& store, std::span<const Range> ranges) {
  const bool may_part = &before != next.topology.get() && !has_same_links(before, *next.topology);
  if (ranges.empty() && !may_part) return {};
  const auto parts = may_part ? parting_test(before, *next.topology) : nullptr;
  const Range everything = Range::everything();
  Assessor assessor(next, removal);
  store.scan_rows(may_part ? std::span(&everything, 1) : ranges, [&](Seq, Change row) {
    const bool is_parted = may_part && parts(row);
    if (!may_part || is_parted || covers(ranges, row.head().address)) assessor.add(row, is_parted);
    return true;
  });
  return assessor.finish();
}

Impact impact_since(Seq last, uint32_t version, config::Removal removal, const Store& store) {
  const Event displacement = removal == config::Removal::revoke ? Event::revoked : Event::draining;
  Impact impact;
  const auto add = [&](Seq, Stamp, Change event) {
    if (event.head().config_version != version) return true;
    if (event.head().event == Event::restored) ++impact.restored;
    if (event.head().event == displacement)
      add_displaced(impact, Slot::from(event), text_of(event.attribute(Attribute::host)));
    return true;
  };
  while (!store.scan_events(last, add) && last + 1 < store.oldest()) {
    last = store.oldest() - 1;  // a journal that is smaller than the change has lost the first
    impact = {};
  }
  return impact;
}

std::vector<std::string> reasons_to_refuse(const Impact& impact) {
  constexpr size_t listed = 100;
  std::vector<std::string> reasons{fmt::format(
      "on-removal is \"refuse\", and {}; release them, wait until they end, or use --on-removal "
      "drain",
      impact.displaced == 1 ? "1 lease would lose its place"
                            : fmt::format("{} leases would lose their place", impact.displaced))};
  for (size_t i = 0; i < std::min(listed, impact.named.size()); ++i) {
    const auto& [leased, mac, ends, host] = impact.named[i];
    reasons.push_back(fmt::format(
        "{} is held by {}", leased.length == 0 ? to_string(leased.address) : to_string(leased),
        mac ? to_string(mac) : "a client without a MAC"));
  }
  if (impact.displaced > listed)
    reasons.push_back(fmt::format("and {} more", impact.displaced - listed));
  return reasons;
}

}  // namespace leasehold::server

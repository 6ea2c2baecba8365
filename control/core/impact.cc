#include "control/core/impact.h"

#include <fmt/core.h>

#include <set>

#include "dataplane/leases/slot.h"
#include "lease-db/store.h"

namespace leasehold {
namespace {

class Assessor {
 public:
  Assessor(const Snapshot& next, Removal removal) : next_(next), removal_(removal) {}

  // A host's pool lease depends on who holds its reserved address, so it is judged last.
  void add(Change row) {
    const Slot slot = Slot::from(row);
    if (slot.is_unused()) return;
    const Place place = next_.place(slot.leased());
    const Host* host = next_.host_of(slot.mac, slot.host);
    const bool gives_way = removal_ == Removal::revoke && slot.use == Use::active;
    if (place.reserved_for != nullptr && !gives_way &&
        (!slot.is_lease() || place.reserved_for != host)) {
      out_of_reach_.insert(slot.address);
    }
    if (!slot.is_lease()) return;
    if (host != nullptr && place.pool != nullptr && !host->addresses.empty()) {
      deferred_.emplace_back(slot, text_of(row.attribute(Attribute::host)));
    } else {
      judge(slot, place, host, text_of(row.attribute(Attribute::host)));
    }
  }

  Impact finish() {
    for (const auto& [slot, host_name] : deferred_) {
      judge(slot, next_.place(slot.leased()), next_.host_of(slot.mac, slot.host), host_name);
    }
    return std::move(impact_);
  }

 private:
  void judge(const Slot& lease, const Place& place, const Host* host, std::string_view host_name) {
    const bool kept = next_.keeps(place, host, [&](Address reserved) {
      return !lease.has(change_flag::secondary) && !out_of_reach_.contains(reserved);
    });
    if (kept == (lease.use == Use::active)) return;
    ++(kept ? impact_.restored : impact_.displaced);
    if (kept) return;
    impact_.last_end = std::max(impact_.last_end, lease.ends);
    if (impact_.named.size() < Impact::max_named) {
      impact_.named.push_back({lease.leased(), lease.mac, lease.ends, std::string(host_name)});
    }
  }

  const Snapshot& next_;
  const Removal removal_;
  Impact impact_;
  std::set<Address> out_of_reach_;
  std::vector<std::pair<Slot, std::string>> deferred_;
};

}  // namespace

Impact assess(const Snapshot& next, Removal removal, const Store& store) {
  const Range everything = Range::everything();
  return assess(next, removal, store, {&everything, 1});
}

Impact assess(const Snapshot& next, Removal removal, const Store& store,
              std::span<const Range> ranges) {
  if (ranges.empty()) return {};
  Assessor assessor(next, removal);
  store.scan_rows(ranges, [&](Seq, Change row) {
    assessor.add(row);
    return true;
  });
  return assessor.finish();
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

}  // namespace leasehold

#include "control/api/monitoring/reservation_use.h"

#include <unordered_map>

#include "control/server/server_view.h"

namespace leasehold::api {

std::vector<ReservationUse> reservations_by_subnet(const Snapshot& snapshot) {
  std::unordered_map<const Subnet*, std::vector<ReservationUse::Reservation>> by_subnet;
  snapshot.hosts->for_each([&](const Host& host) {
    host.for_each_reservation([&](Prefix reserved) {
      by_subnet[snapshot.topology->subnet_at(reserved.address)].push_back({reserved.address});
    });
  });
  std::vector<ReservationUse> uses;
  for (const Subnet& subnet : snapshot.topology->subnets) {
    const auto found = by_subnet.find(&subnet);
    if (found != by_subnet.end() && !subnet.retired)
      uses.push_back({&subnet, std::move(found->second)});
  }
  return uses;
}

// Another machine's lease of a reserved address drains, so an active one is the host's.
void mark_leased(const ServerView& server, ReservationUse& use) {
  constexpr auto address_of = &ReservationUse::Reservation::address;
  std::ranges::sort(use.reservations, {}, address_of);
  std::vector<Range> runs;
  for (const auto& [address, is_leased] : use.reservations) {
    if (runs.empty() || runs.back().last.bits() + 1 < address.bits()) runs.push_back({address});
    runs.back().last = address;
  }
  server.store().scan_rows(runs, [&](Seq, Change row) {
    const ChangeHead head = row.head();
    std::ranges::lower_bound(use.reservations, head.address, {}, address_of)->is_leased =
        head.state == State::active;
    return true;
  });
}

}  // namespace leasehold::api

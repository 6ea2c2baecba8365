#include "control/server/leases/withholding.h"

#include <fmt/core.h>

#include "base/text.h"
#include "control/server/versions/host_checks.h"
#include "control/server/versions/unknown_holders.h"

namespace leasehold::server {
namespace {

constexpr std::string_view withheld_prefix = "withheld/";

std::string withheld_key(uint32_t version) {
  return fmt::format("{}{:010}", withheld_prefix, version);
}

// A line is an address, or a prefix with its length.
std::string lines_of(std::span<const Prefix> reserved) {
  std::string lines;
  for (const Prefix each : reserved)
    lines += (each.length != 0 ? to_string(each) : to_string(each.address)) + '\n';
  return lines;
}

std::vector<Prefix> reservations_in(std::string_view lines) {
  std::vector<Prefix> reserved;
  for (const std::string_view line : split(lines, "\n")) {
    const std::optional<Address> address = Address::parse(line);
    reserved.push_back(address ? Prefix{*address, 0} : Prefix::parse(line).value());
  }
  return reserved;
}

const Host* reserver_of(const HostIndex& hosts, Prefix reserved) {
  return reserved.length != 0 ? hosts.by_prefix(reserved) : hosts.by_address(reserved.address);
}

template <class T>
bool has_all(const std::vector<T>& list, const std::vector<T>& wanted) {
  return std::ranges::all_of(wanted,
                             [&](const T& each) { return std::ranges::count(list, each) != 0; });
}

// A node in its grace gives a host that is not agreed on only the addresses that it holds.
bool may_have_other_machine(const Host& before, const Host* next) {
  if (&before == next || !before.is_agreed_on()) return false;
  return next == nullptr || !next->is_agreed_on() || !has_all(next->macs, before.macs) ||
         !has_all(next->client_ids, before.client_ids) || !has_all(next->uuids, before.uuids);
}

}  // namespace

void Withholding::begin(const OtherNodes& others, Seconds latest_end) {
  has_begun_ = true;
  latest_end_ = latest_end;
  others_ = others;
  round_head_ = store_.head();
  store_.scan_documents(withheld_prefix, [&](std::string_view key, std::string_view lines) {
    changes_.push_back({std::string(key), reservations_in(lines)});
  });
}

Pinning Withholding::pinning() const {
  if (latest_end_ != infinite) return Pinning::leases;
  return others_.dead.empty() ? Pinning::none : Pinning::all_that_were_leased;
}

void Withholding::pin() {
  if (pinning() != Pinning::none) workers_.command([&](unsigned) { return Pin{pinning()}; });
}

// What is leased only after a node has died is not pinned, and goes on being reused.
void Withholding::follow(const OtherNodes& others) {
  const std::set<std::string> dead_before = std::exchange(others_, others).dead;
  const bool is_whole_again = others.dead.empty() && !dead_before.empty();
  if (is_whole_again || !std::ranges::includes(dead_before, others.dead))
    workers_.command([&](unsigned) { return Pin{pinning()}; });
  if (others.confirmed_by_live < round_head_) return;
  if (others.dead.empty()) forget_reservations();
  if (workers_.count(Use::withheld) == 0 && changes_.empty()) return;
  workers_.command([](unsigned) { return EndRound{}; });
  round_head_ = store_.head();
  round_changes_ = changes_.size();
}

void Withholding::forget_reservations() {
  const auto confirmed = std::span(changes_).first(std::exchange(round_changes_, 0));
  if (confirmed.empty()) return;
  WriteBatch batch;
  for (const ChangedReservations& change : confirmed) batch.erase(change.key);
  committer_.submit(std::move(batch));
  changes_.erase(changes_.begin(), changes_.begin() + std::ssize(confirmed));
}

std::vector<Prefix> Withholding::stage(const Snapshot& before, const Snapshot& next,
                                       const ChangeScope& scope, WriteBatch& batch) const {
  std::vector<Prefix> taken;
  if (!has_begun_) return taken;
  const auto compare = [&](Prefix reserved) {
    const Host* host = reserver_of(*before.hosts, reserved);
    if (host != nullptr && may_have_other_machine(*host, reserver_of(*next.hosts, reserved)))
      taken.push_back(reserved);
  };
  if (scope.everything) {
    before.hosts->for_each([&](const Host& host) { host.for_each_reservation(compare); });
  } else {
    for (const Address address : scope.addresses) compare(as_leased(*before.topology, address));
  }
  if (!taken.empty()) batch.put(withheld_key(next.version), lines_of(taken));
  return taken;
}

void Withholding::withhold(uint32_t version, std::vector<Prefix> reserved) {
  if (reserved.empty()) return;
  workers_.command([&](unsigned) { return Withhold{reserved, !others_.dead.empty()}; });
  changes_.push_back({withheld_key(version), std::move(reserved)});
}

Publisher::Withheld Withholding::terms() const {
  Publisher::Withheld terms{others_.confirmed_by_all, pinning() == Pinning::all_that_were_leased};
  for (const ChangedReservations& change : changes_)
    std::ranges::copy(change.reserved, std::back_inserter(terms.reserved));
  return terms;
}

Seconds longest_lease_time(const Snapshot& snapshot) {
  Seconds longest = 0;
  const auto add = [&](Seconds time) { longest = std::max(longest, time != infinite ? time : 0); };
  for (const Subnet& subnet : snapshot.topology->subnets) {
    add(subnet.policy.lease_time);
    for (const Pool& pool : subnet.pools) add(pool.lease_time);
  }
  for (const ClientClass& each : snapshot.topology->classes) add(each.lease_time);
  snapshot.hosts->for_each([&](const Host& host) { add(host.lease_time); });
  return longest != 0 ? longest : UnknownHolders::time_for_infinite_leases;
}

}  // namespace leasehold::server

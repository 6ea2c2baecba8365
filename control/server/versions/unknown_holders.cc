#include "control/server/versions/unknown_holders.h"

#include <nlohmann/json.hpp>

#include "base/json.h"
#include "base/ranges.h"

namespace leasehold::server {
namespace {

using Cause = UnknownHolders::Cause;

constexpr std::string_view document_key = "config/unknown-holders";

// The finite times for which a pool's address may be leased.
struct LeaseTimes {
  LeaseTimes(const config::Config& config, const HostIndex& hosts) {
    for (const config::SubnetConfig& subnet : config.subnets) {
      for (const config::PoolConfig& pool : subnet.pools) add(pool.lease_time);
    }
    for (const ClientClass& each : config.classes) add(each.lease_time);
    hosts.for_each([&](const Host& host) { add(host.lease_time); });
    if (longest == 0) shortest = longest = UnknownHolders::time_for_infinite_leases;
  }

  void add(Seconds time) {
    if (time == 0 || time == infinite) return;
    shortest = std::min(shortest, time);
    longest = std::max(longest, time);
  }

  Seconds shortest = infinite;
  Seconds longest = 0;
};

// Of the stored leases that have an end. None if there is no such lease.
std::optional<std::pair<Seconds, Seconds>> first_and_last_end(const Store& store) {
  Seconds first = infinite;
  Seconds last = 0;
  store.scan_rows(Range::everything(), [&](Seq, Change row) {
    if (const ChangeHead head = row.head(); head.is_lease() && head.ends != infinite) {
      first = std::min(first, head.ends);
      last = std::max(last, head.ends);
    }
    return true;
  });
  return last != 0 ? std::optional(std::pair(first, last)) : std::nullopt;
}

// Those that touch are joined too, since a pool may be cut in two and joined again.
std::vector<Range> ranges_of_pools(const Topology& topology) {
  std::vector<Range> pools;
  for (const Subnet& subnet : topology.subnets) {
    for (const Pool& pool : subnet.pools) pools.push_back(pool.range);
  }
  std::vector<Range> joined;
  for (const Range range : merged(std::move(pools))) {
    if (joined.empty() || joined.back().last.bits() + 1 != range.first.bits())
      joined.push_back(range);
    joined.back().last = range.last;
  }
  return joined;
}

}  // namespace

UnknownHolders UnknownHolders::stored(const Store& store) {
  UnknownHolders unknown;
  const std::optional<std::string> document = store.document(document_key);
  if (!document) {
    if (!store.was_restored()) unknown.stream_ = store.stream();
    return unknown;
  }
  const Json json = Json::parse(*document);
  unknown.stream_ = json.at("stream");
  for (const Json& each : json.at("periods")) {
    Period& period =
        unknown.periods_.emplace_back(Period{each.at("cause"), each.at("since"), each.at("until")});
    for (const Json& range : each.at("ranges")) {
      period.ranges.push_back({Address::parse(range.at(0).get<std::string>()).value(),
                               Address::parse(range.at(1).get<std::string>()).value()});
    }
  }
  return unknown;
}

void UnknownHolders::put(WriteBatch& batch) const {
  Json periods = Json::array();
  for (const auto& [cause, since, until, ranges] : periods_) {
    Json listed = Json::array();
    for (const Range range : ranges)
      listed.push_back(Json::array({to_string(range.first), to_string(range.last)}));
    periods.push_back(
        {{"cause", cause}, {"since", since}, {"until", until}, {"ranges", std::move(listed)}});
  }
  batch.put(std::string(document_key),
            Json{{"stream", stream_}, {"periods", std::move(periods)}}.dump());
}

// A clock that is ahead looks like a long outage. A client renews half-way through its lease, so a
// smaller error ends no lease that is in use. Within one boot the clock cannot err, but a copy of
// an old directory looks like an outage there too.
void UnknownHolders::note_start(const Store& store, const config::Config& config,
                                const HostIndex& hosts, const LeaseClock::Gap& gap, Seconds now) {
  const bool is_restored = std::exchange(stream_, store.stream()) != store.stream();
  if (gap.may_lack_leases) note_other_node(config, hosts, now);
  if (!is_restored && gap.length == 0) return;
  const LeaseTimes times(config, hosts);
  if (!is_restored && gap.length <= times.shortest / 2) return;
  const auto ends = first_and_last_end(store);
  const bool is_in_doubt = ends && (gap.spans_reboot || after(ends->first, times.shortest) < now);
  if (!is_restored && !is_in_doubt) return;
  const Seconds longest_left = ends ? remaining(now - gap.length, ends->second) : 0;
  add({is_restored ? Cause::restored : Cause::clock,
       now,
       after(now, std::max(times.longest, longest_left)),
       {Range::everything()}});
}

void UnknownHolders::note_other_node(const config::Config& config, const HostIndex& hosts,
                                     Seconds time) {
  const Seconds until = after(time, LeaseTimes(config, hosts).longest);
  const auto has_it = [&](const Period& each) {
    return each.cause == Cause::other_node && each.until >= until;
  };
  if (std::ranges::none_of(periods_, has_it))
    add({Cause::other_node, time, until, {Range::everything()}});
}

void UnknownHolders::note_pools(const Topology* before, const config::Config& config,
                                const HostIndex& hosts, Seconds now) {
  const bool leaves_pair =
      before != nullptr && before->share != PairShare::all && !config.server.pair;
  const std::vector<Range> known =
      before != nullptr && !leaves_pair ? ranges_of_pools(*before) : std::vector<Range>();
  std::vector<Range> added;
  for (const config::SubnetConfig& subnet : config.subnets) {
    for (const config::PoolConfig& pool : subnet.pools) {
      if (!covers(known, pool.range)) added.push_back(pool.range);
    }
  }
  if (added.empty()) return;
  add({before != nullptr ? Cause::new_pool : Cause::new_store, now,
       after(now, LeaseTimes(config, hosts).longest),
       before != nullptr ? merged(std::move(added)) : std::vector{Range::everything()}});
}

// Racks may be added one by one, by the thousand. Those that come close together share a period.
void UnknownHolders::add(Period period) {
  constexpr Seconds closeness = 16;
  std::erase_if(periods_, [&](const Period& each) { return each.until <= period.since; });
  if (periods_.empty() || periods_.back().cause != period.cause ||
      period.since - periods_.back().since > (period.until - period.since) / closeness)
    return periods_.push_back(std::move(period));
  Period& last = periods_.back();
  last.until = std::max(last.until, period.until);
  std::ranges::copy(last.ranges, std::back_inserter(period.ranges));
  last.ranges = merged(std::move(period.ranges));
}

Seconds UnknownHolders::until(Range range) const {
  Seconds latest = 0;
  for (const Period& period : periods_) {
    if (overlaps(period.ranges, range)) latest = std::max(latest, period.until);
  }
  return latest;
}

Seconds UnknownHolders::restored_until() const {
  const auto last =
      std::ranges::find(periods_.rbegin(), periods_.rend(), Cause::restored, &Period::cause);
  return last != periods_.rend() ? last->until : 0;
}

std::vector<UnknownHolders::Period> UnknownHolders::in_effect(const Topology& topology,
                                                              Seconds now) const {
  std::vector<Period> found;
  std::ranges::copy_if(periods_, std::back_inserter(found), [&](const Period& period) {
    const auto is_probed = [&](const Pool& pool) {
      return pool.kind() != Kind::prefix && pool.unknown_until != 0 &&
             overlaps(period.ranges, pool.range);
    };
    return now < period.until &&
           std::ranges::any_of(
               topology.subnets,
               [&](const Subnet& subnet) { return std::ranges::any_of(subnet.pools, is_probed); });
  });
  return found;
}

std::string_view name_of(Cause cause) {
  return std::to_array<std::string_view>(
             {"new-store", "restored", "clock", "new-pool", "other-node"})
      .at(static_cast<size_t>(cause));
}

std::string_view explanation(Cause cause) {
  return std::to_array<std::string_view>(
             {"the store is new", "the store was restored from a backup",
              "the server was down for long, or its clock is ahead", "a pool is new",
              "another node may have granted leases that this store lacks"})
      .at(static_cast<size_t>(cause));
}

}  // namespace leasehold::server

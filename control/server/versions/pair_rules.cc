#include "control/server/versions/pair_rules.h"

#include <fmt/core.h>

#include <map>
#include <utility>

#include "base/ranges.h"
#include "control/config/pair.h"
#include "control/server/change_rejected.h"
#include "control/server/versions/host_checks.h"
#include "lease-db/store.h"

namespace leasehold::server::pair_rules {
namespace {

constexpr std::string_view share_key = "config/pair-share";
constexpr size_t most_listed = 20;

PairShare machines_share(const config::PairConfig& pair, const Network& network) {
  try {
    return config::share_of_machine(pair, config::addresses_of(network));
  } catch (const Error& error) {
    throw ChangeRejected({error.what()});
  }
}

void require_share(PairShare own, const config::PairConfig& pair, const Network& network) {
  const PairShare named = machines_share(pair, network);
  if (named == own) return;
  throw ChangeRejected({fmt::format(
      "[pair] makes this machine the {} server, and its store is the {} server's, so it would give "
      "out addresses that the other has leased; swap even and odd, or use this machine's own store",
      name_of(named), name_of(own))});
}

// What is safe only if the operator has seen to the other server.
class Hazards {
 public:
  void add(std::string text) {
    if (texts_.size() < most_listed) texts_.push_back(std::move(text));
  }

  void require_confirmation(const ChangeTerms& terms, std::vector<std::string>& warnings) {
    if (terms.is_confirmed || texts_.empty()) return;
    for (std::string& text : texts_)
      text += ", and then give leasectl --confirm, or the API confirm=true";
    if (!terms.is_dry_run) throw ChangeRejected(std::move(texts_));
    std::ranges::move(texts_, std::back_inserter(warnings));
  }

 private:
  std::vector<std::string> texts_;
};

bool is_pooled(const Snapshot& snapshot, Prefix leased) {
  return snapshot.topology->subnet_or_stray(leased.address)
             .pool_of(leased.address, leased.length) != nullptr;
}

// A reservation lets both servers give an address out, and a pool only its owner. Whichever gains
// the address cannot know that the other's lease on it is over.
void check_reservation(Prefix leased, const Snapshot& before, const Snapshot& next,
                       Hazards& hazards) {
  const Place was = before.place(leased);
  const Place is = next.place(leased);
  const std::string name = leased.length == 0 ? to_string(leased.address) : to_string(leased);
  if (is.reserved_for != nullptr && was.reserved_for == nullptr &&
      !is_in_share(leased, next.topology->share) && is_pooled(before, leased)) {
    hazards.add(fmt::format(
        "{} of host \"{}\" is in the other server's share of a pool, and may be leased there; "
        "reserve it there first, see that no other machine holds it",
        name, is.reserved_for->name));
  }
  if (was.reserved_for != nullptr && is.pool != nullptr) {
    hazards.add(fmt::format(
        "{} would go into this server's pool, and host \"{}\" may have it from the other server; "
        "end the reservation there first, see that its lease there is over",
        name, was.reserved_for->name));
  }
}

void check_reservations(const Snapshot& before, const Snapshot& next, Hazards& hazards) {
  const auto check_those_only_in = [&](const Snapshot& one, const Snapshot& other) {
    one.hosts->for_each([&](const Host& host) {
      host.for_each_reservation([&](Prefix reserved) {
        if (other.place(reserved).reserved_for == nullptr)
          check_reservation(reserved, before, next, hazards);
      });
    });
  };
  check_those_only_in(before, next);
  check_those_only_in(next, before);
}

// A prefix of one length covers prefixes of both shares at another, and none can be probed.
void check_lengths(const Topology& before, const Topology& next, Hazards& hazards) {
  std::map<Address, const Pool*> by_last;
  for (const Subnet& subnet : before.subnets) {
    for (const Pool& pool : subnet.pools) by_last[pool.range.last] = &pool;
  }
  for (const Subnet& subnet : next.subnets) {
    for (const Pool& pool : subnet.pools) {
      auto old = by_last.lower_bound(pool.range.first);
      for (; old != by_last.end() && old->second->range.overlaps(pool.range); ++old) {
        if (old->second->delegated_length == pool.delegated_length) continue;
        hazards.add(fmt::format(
            "pool {} gets another delegated-length, so its prefixes may overlap the other server's "
            "leases; remove the pool there first, see that its leases there are over",
            to_string(pool.range)));
        break;
      }
    }
  }
}

// Only now does one server know all the clients.
void warn_of_small_shares(const PublishedSnapshot& alone, const Topology& next,
                          std::vector<std::string>& warnings) {
  size_t listed = 0;
  for (const Subnet& subnet : alone.snapshot.topology->subnets) {
    for (const Pool& old : subnet.pools) {
      const uint64_t leases = std::as_const((*alone.pool_states)[old].counts)[Use::active];
      const Pool* pool =
          next.subnet_or_stray(old.range.first).pool_of(old.range.first, old.delegated_length);
      if (pool == nullptr || leases <= pool->whole_size() / 2 || ++listed > most_listed) continue;
      warnings.push_back(fmt::format(
          "pool {} has {} leases, and one server's share only room for {}; make the pool twice as "
          "large as its clients need",
          to_string(pool->range), leases, pool->whole_size() / 2));
    }
  }
}

}  // namespace

PairShare share(const config::Config& config, const Network& network, const Store& store) {
  if (!config.server.pair) return PairShare::all;
  const std::optional<std::string> stored = store.document(share_key);
  if (!stored) return machines_share(*config.server.pair, network);
  return *stored == name_of(PairShare::even) ? PairShare::even : PairShare::odd;
}

// The file counts too, or a server could never start with a new address.
void check_start(const config::Config& stored, const config::Config& started_with,
                 const Network& network, const Store& store) {
  if (!stored.server.pair) return;
  const PairShare own = share(stored, network, store);
  try {
    require_share(own, *stored.server.pair, network);
  } catch (const ChangeRejected&) {
    if (!started_with.server.pair) throw;
    require_share(own, *started_with.server.pair, network);
  }
}

void check_file(const FileChange& change, WriteBatch& batch, std::vector<std::string>& warnings) {
  const Snapshot& before = change.before.snapshot;
  const PairShare was = before.topology->share;
  const PairShare is = change.next.topology->share;
  const bool is_in_cluster = change.started_with.server.cluster.has_value();
  if (is != PairShare::all && is_in_cluster)
    throw ChangeRejected({"this server is a node of a cluster, which has no [pair]; remove it"});
  Hazards hazards;
  if (was == PairShare::all) {
    if (is == PairShare::all) return;
    warn_of_small_shares(change.before, *change.next.topology, warnings);
    batch.put(std::string(share_key), std::string(name_of(is)));
  } else if (is == PairShare::all) {
    // A start with [cluster] is no slip, and has no way to confirm.
    if (!is_in_cluster) {
      hazards.add(
          "without [pair] this server would give out the other's addresses too; stop the other "
          "server for good");
    }
    batch.erase(std::string(share_key));
  } else {
    if (change.config.server.pair != change.config_before.server.pair)
      require_share(was, *change.config.server.pair, change.network);
    check_lengths(*before.topology, *change.next.topology, hazards);
    check_reservations(before, change.next, hazards);
  }
  hazards.require_confirmation(change.terms, warnings);
}

void check_hosts(const Snapshot& before, const ChangeTerms& terms, HostPlan& plan) {
  if (before.topology->share == PairShare::all || plan.records.empty()) return;
  Hazards hazards;
  if (plan.scope.everything) {
    check_reservations(before, plan.next, hazards);
  } else {
    std::vector<Address> addresses = plan.scope.addresses;
    sort_distinct(addresses);
    for (const Address address : addresses)
      check_reservation(as_leased(*before.topology, address), before, plan.next, hazards);
  }
  hazards.require_confirmation(terms, plan.warnings);
  plan.warnings.emplace_back(
      "this changes only one server of the pair; make the same change on the other");
}

}  // namespace leasehold::server::pair_rules

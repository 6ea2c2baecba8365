#include "control/daemon/claim_checker.h"

#include <fmt/core.h>

#include "base/ranges.h"
#include "base/text.h"

namespace leasehold::daemon {
namespace {

using cluster::ClusterClaims;

// Clashes of one kind make one warning, which names the lowest address.
struct Clashes {
  void add(Address address, const Host* its_host = nullptr) {
    if (count++ != 0 && lowest < address) return;
    lowest = address;
    host = its_host;
  }
  void report(std::string_view clash, std::string_view remedy,
              std::vector<std::string>& warnings) const {
    if (count == 0) return;
    warnings.push_back(fmt::format("address {}{} {}{}; {}", to_string(lowest),
                                   host != nullptr ? " of host " + in_quotes(host->name) : "",
                                   clash, count > 1 ? fmt::format(", like {} more", count - 1) : "",
                                   remedy));
  }

  size_t count = 0;
  Address lowest;
  const Host* host = nullptr;
};

void warn_of_hosts(std::span<const Host* const> hosts, const Snapshot& next,
                   const std::string& cluster, const ClusterClaims& theirs,
                   std::vector<std::string>& warnings) {
  Clashes reserved;
  Clashes pooled;
  for (const Host* host : hosts) {
    for (const Address address : host->addresses) {
      if (!is_given_out(address, next)) continue;
      if (theirs.reserves(address)) {
        reserved.add(address, host);
      } else if (covers(theirs.pools, address)) {
        pooled.add(address, host);
      }
    }
  }
  reserved.report("is also reserved in cluster " + cluster,
                  "make sure that both mean the same machine", warnings);
  pooled.report("is in a pool of cluster " + cluster, "reserve it there too, or choose another",
                warnings);
}

void warn_of_pools(std::span<const Range> pools, const Snapshot& next, const std::string& cluster,
                   const ClusterClaims& theirs, std::vector<std::string>& warnings) {
  Clashes clashes;
  for (const std::vector<Range>& shard : theirs.reserved) {
    for (const Range run : shard) {
      if (!overlaps(pools, run)) continue;
      // The addresses of a run differ only in their last byte.
      for (auto bits = run.first.bits(); bits - run.first.bits() < 256; ++bits) {
        const Address address(bits);
        if (covers(pools, address) && next.hosts->by_address(address) == nullptr)
          clashes.add(address);
        if (address == run.last) break;
      }
    }
  }
  clashes.report("is in a pool here and reserved in cluster " + cluster,
                 "reserve it here too, or take it out of the pool", warnings);
}

// An etcd that is out must not keep an operator from a diff.
void compare_with(cluster::OtherClusters& others, std::vector<std::string>& warnings,
                  const std::function<void(const std::string&, const ClusterClaims&)>& compare) {
  try {
    others.read([&](const cluster::OtherClusters::ByName& all) {
      for (const auto& [name, claims] : all) compare(to_printable(bytes_of(name)), claims);
    });
  } catch (const Error& failure) {
    warnings.push_back(
        fmt::format("the addresses were not compared with other clusters': {}", failure.what()));
  }
}

}  // namespace

std::vector<Range> pools_of(const config::Config& config) {
  std::vector<Range> pools;
  for (const config::SubnetConfig& subnet : config.subnets) {
    for (const config::PoolConfig& pool : subnet.pools) pools.push_back(pool.range);
  }
  return merged(std::move(pools));
}

// Clusters that divide the subnets may share one list of hosts.
bool is_given_out(Address reserved, const Snapshot& snapshot) {
  return snapshot.topology->subnet_at(reserved) != nullptr;
}

ClaimChecker::ClaimChecker(server::Server& server, cluster::OtherClusters& others)
    : server_(server), others_(others) {
  server_.add_observer(*this);
}

ClaimChecker::~ClaimChecker() { server_.remove_observer(*this); }

void ClaimChecker::review(const config::Config& config, const Snapshot& next,
                          std::vector<std::string>& warnings) {
  const std::vector<Range> pools = pools_of(config);
  std::vector<const Host*> hosts;
  std::vector<std::string> reasons;
  compare_with(others_, warnings, [&](const std::string& cluster, const ClusterClaims& theirs) {
    if (hosts.empty()) next.hosts->for_each([&](const Host& host) { hosts.push_back(&host); });
    cluster::find_pool_clashes(pools, theirs.pools, cluster, reasons);
    warn_of_hosts(hosts, next, cluster, theirs, warnings);
    warn_of_pools(pools, next, cluster, theirs, warnings);
  });
  if (!reasons.empty()) throw server::ChangeRejected(std::move(reasons));
}

void ClaimChecker::review_hosts(std::span<const std::string> names, const Snapshot& next,
                                std::vector<std::string>& warnings) {
  std::vector<const Host*> hosts;
  for (const std::string& name : names) {
    const Host* host = next.hosts->by_name(name);
    if (!host->addresses.empty()) hosts.push_back(host);
  }
  if (hosts.empty()) return;
  compare_with(others_, warnings, [&](const std::string& cluster, const ClusterClaims& theirs) {
    warn_of_hosts(hosts, next, cluster, theirs, warnings);
  });
}

}  // namespace leasehold::daemon

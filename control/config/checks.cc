#include "control/config/checks.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <map>
#include <set>

#include "base/ranges.h"
#include "base/text.h"
#include "control/config/pair.h"
#include "dataplane/snapshot/routers.h"
#include "dataplane/snapshot/topology.h"

namespace leasehold::config {
namespace {

// The addresses of a subnet or of one of its pools.
struct ConfiguredRange {
  Range range;
  const SubnetConfig* subnet;
  const PoolConfig* pool = nullptr;

  unsigned line() const { return pool != nullptr ? pool->line : subnet->line; }
  bool is_delegated() const { return pool != nullptr && pool->delegated_length != 0; }
  std::string name() const {
    return pool != nullptr ? "pool " + to_string(range) : "subnet " + to_string(subnet->cidr);
  }
};

void report_overlap(const ConfiguredRange& extent, const ConfiguredRange& other,
                    Diagnostics& diagnostics) {
  diagnostics.error(extent.line(),
                    fmt::format("{} overlaps {} at {}", extent.name(), other.name(),
                                diagnostics.name_of_line(other.line())),
                    "shrink or remove one of them");
}

// Extents in the order of their addresses, each overlap among them reported and left out.
class DisjointRanges {
 public:
  void add(const ConfiguredRange& extent, Diagnostics& diagnostics) {
    if (const ConfiguredRange* other = overlapping(extent.range))
      return report_overlap(extent, *other, diagnostics);
    by_last_.emplace(extent.range.last, extent);
  }

  const ConfiguredRange* overlapping(Range range) const {
    const auto found = by_last_.lower_bound(range.first);
    return found != by_last_.end() && found->second.range.overlaps(range) ? &found->second
                                                                          : nullptr;
  }

 private:
  std::map<Address, ConfiguredRange> by_last_;
};

// A pool of prefixes may be carved from its own subnet, but must not give that link's prefix away.
void check_delegation(const ConfiguredRange& pool, const DisjointRanges& subnets,
                      Diagnostics& diagnostics) {
  const Prefix own = pool.subnet->cidr;
  if (own.range().contains(pool.range) && pool.pool->delegated_length > own.length) return;
  if (const ConfiguredRange* subnet = subnets.overlapping(pool.range))
    report_overlap(pool, *subnet, diagnostics);
}

void check_identities(const std::vector<SubnetConfig>& subnets, Diagnostics& diagnostics) {
  std::map<std::pair<std::string_view, Family>, const SubnetConfig*> first_of_link;
  for (const SubnetConfig& subnet : subnets) {
    if (subnet.link.empty()) continue;
    const std::pair<std::string_view, Family> key{subnet.link, subnet.cidr.address.family()};
    const SubnetConfig& first = *first_of_link.emplace(key, &subnet).first->second;
    if (first.policy.identify_by_id == subnet.policy.identify_by_id) continue;
    diagnostics.error(subnet.line,
                      fmt::format("identify-by differs from that of subnet {} at {}, on link {}",
                                  to_string(first.cidr), diagnostics.name_of_line(first.line),
                                  in_quotes(subnet.link)),
                      fmt::format("give the link's {} subnets one value", name_of(key.second)));
  }
}

// The names, MACs, client-ids or addresses that hosts have taken.
class Claims {
 public:
  using Write = std::string (*)(Bytes);

  Claims(std::string_view what, Write write, Diagnostics& diagnostics)
      : what_(what), write_(write), diagnostics_(diagnostics) {}

  // `value` must outlive this object.
  void add(const Host& host, Bytes value) {
    const Host& owner = *owners_.emplace(text_of(value), &host).first->second;
    if (&owner == &host || value.empty()) return;
    diagnostics_.error(host.line,
                       fmt::format("{} {} already belongs to host {} at {}", what_, write_(value),
                                   in_quotes(owner.name), diagnostics_.name_of_line(owner.line)),
                       fmt::format("give each host its own {}", what_));
  }

 private:
  std::string_view what_;
  Write write_;
  Diagnostics& diagnostics_;
  absl::flat_hash_map<std::string_view, const Host*> owners_;
};

// What is wrong with reserving an address.
struct ReservationProblem {
  std::string problem;
  std::string remedy;
  decltype(&Diagnostics::error) report = &Diagnostics::error;
};

class AddressPlan {
 public:
  AddressPlan(const Config& config, Diagnostics& diagnostics)
      : routers_(routers_of(config)), origins_(config.origins) {
    for (const SubnetConfig& subnet : config.subnets)
      subnets_.add({subnet.cidr.range(), &subnet}, diagnostics);
    for (const SubnetConfig& subnet : config.subnets) {
      for (const PoolConfig& pool : subnet.pools) {
        const ConfiguredRange extent{pool.range, &subnet, &pool};
        pools_.add(extent, diagnostics);
        if (extent.is_delegated()) check_delegation(extent, subnets_, diagnostics);
      }
    }
  }

  std::optional<ReservationProblem> objection_to(Address address) const {
    const ConfiguredRange* pool = pools_.overlapping({address, address});
    if (pool != nullptr && pool->is_delegated()) {
      return ReservationProblem{"lies in the prefixes of " + origins_.name(pool->line()),
                                "reserve an address that is not delegated"};
    }
    const ConfiguredRange* subnet = subnets_.overlapping({address, address});
    if (subnet == nullptr)
      return ReservationProblem{"is in no subnet", "it is not used until one covers it",
                                &Diagnostics::warning};
    if (std::ranges::binary_search(routers_, address)) {
      return ReservationProblem{"is a router of " + subnet->name(), "reserve another",
                                &Diagnostics::tolerable_error};
    }
    const Range usable = usable_range(subnet->subnet->cidr);
    if (usable.contains(address)) return std::nullopt;
    return ReservationProblem{"is the network or broadcast address of " + subnet->name(),
                              "reserve one within " + to_string(usable)};
  }

  std::optional<ReservationProblem> objection_to(Prefix prefix) const {
    const ConfiguredRange* pool = pools_.overlapping(prefix.range());
    if (pool == nullptr) {
      return ReservationProblem{"is in no pool",
                                "it is not used until a pool of that delegated-length covers it",
                                &Diagnostics::warning};
    }
    if (pool->pool->delegated_length == prefix.length) return std::nullopt;
    return ReservationProblem{fmt::format("overlaps the pool of {}, which leases another size",
                                          origins_.name(pool->line())),
                              "reserve one of that pool's delegated-length"};
  }

  bool has_subnet(Prefix cidr) const {
    const ConfiguredRange* subnet = subnets_.overlapping(cidr.range());
    return subnet != nullptr && subnet->subnet->cidr == cidr;
  }

  // Where the port is the host's, in words that follow its name.
  std::vector<std::string> scopes_of(const Host& host, const SwitchPort& port) const {
    if (host.scope_of(port) == PortScope::anywhere) return {""};
    std::vector<std::string> scopes;
    for (const Address relay : host.relays) scopes.push_back(" behind relay " + to_string(relay));
    if (!scopes.empty()) return scopes;
    host.for_each_reservation([&](Prefix reserved) {
      const ConfiguredRange* found =
          (reserved.length == 0 ? subnets_ : pools_).overlapping(range_of(reserved));
      if (found == nullptr) return;
      const SubnetConfig& subnet = *found->subnet;
      scopes.push_back(subnet.link.empty() ? " in subnet " + to_string(subnet.cidr)
                                           : " on link " + subnet.link);
    });
    return scopes;
  }

 private:
  DisjointRanges subnets_;
  DisjointRanges pools_;
  std::vector<Address> routers_;
  const LineOrigins& origins_;
};

void check_distinct(const std::vector<Host>& hosts, const AddressPlan& plan,
                    Diagnostics& diagnostics) {
  Claims names("name", [](Bytes name) { return in_quotes(text_of(name)); }, diagnostics);
  Claims macs("MAC", to_hex, diagnostics);
  Claims client_ids("client-id", to_hex, diagnostics);
  Claims addresses(
      "address", [](Bytes address) { return to_string(load<Address>(address.data())); },
      diagnostics);
  Claims uuids("UUID", to_hex, diagnostics);
  Claims ports("switch port", [](Bytes port) { return in_quotes(text_of(port)); }, diagnostics);
  Claims prefixes("prefix", [](Bytes prefix) { return std::string(text_of(prefix)); }, diagnostics);
  std::deque<std::string> texts;
  for (const Host& host : hosts) {
    for (const Uuid& uuid : host.uuids) uuids.add(host, uuid);
    for (const SwitchPort& port : host.ports) {
      for (const std::string& scope : plan.scopes_of(host, port))
        ports.add(host, bytes_of(texts.emplace_back(to_string(port) + scope)));
    }
    for (const Prefix prefix : host.prefixes)
      prefixes.add(host, bytes_of(texts.emplace_back(to_string(prefix))));
    names.add(host, bytes_of(host.name));
    for (const Mac& mac : host.macs) macs.add(host, mac.octets);
    for (const Buffer& id : host.client_ids) client_ids.add(host, id);
    for (const Address& address : host.addresses) {
      addresses.add(host, {reinterpret_cast<const uint8_t*>(&address), sizeof address});
    }
  }
}

void check_interface_ids(const std::vector<SubnetConfig>& subnets, Diagnostics& diagnostics) {
  std::map<std::string_view, const SubnetConfig*> named;
  for (const SubnetConfig& subnet : subnets) {
    for (const Buffer& id : subnet.interface_ids) {
      const SubnetConfig& first = *named.emplace(text_of(id), &subnet).first->second;
      if (&first == &subnet) continue;
      diagnostics.error(
          subnet.line,
          fmt::format("interface-id {} already belongs to subnet {} at {}", in_quotes(text_of(id)),
                      to_string(first.cidr), diagnostics.name_of_line(first.line)),
          "keep it in one subnet, and set the same `link` in every subnet of that network segment");
    }
  }
}

void check_subnets_of(const ClientClass& each, const AddressPlan& plan, Diagnostics& diagnostics) {
  for (const Condition& condition : each.all_of) {
    for (const Prefix cidr : condition.subnets) {
      if (plan.has_subnet(cidr)) continue;
      diagnostics.error(each.line, "there is no subnet " + to_string(cidr),
                        "give the cidr of a [[subnet]]");
    }
  }
}

void report(const ReservationProblem& objection, const Host& host, Prefix reserved,
            Diagnostics& diagnostics) {
  const std::string cause =
      fmt::format("{} {} of host {} {}", reserved.length == 0 ? "address" : "prefix",
                  reserved.length == 0 ? to_string(reserved.address) : to_string(reserved),
                  in_quotes(host.name), objection.problem);
  std::invoke(objection.report, diagnostics, host.line, cause, objection.remedy);
}

}  // namespace

std::vector<Address> routers_of(const Config& config) {
  std::vector<Address> routers;
  const auto add = [&](const OptionSet& options) {
    std::ranges::copy(routers_in(options), std::back_inserter(routers));
  };
  for (const SubnetConfig& subnet : config.subnets) {
    if (!subnet.cidr.address.is_v4()) continue;
    add(OptionSet(subnet.options));
    for (const PoolConfig& pool : subnet.pools) add(OptionSet(pool.options));
  }
  for (const ClientClass& each : config.classes) add(each.options4);
  for (const Host& host : config.hosts) add(host.options4);
  sort_distinct(routers);
  return routers;
}

std::function<bool(Address)> reservable_in(const Config& config) {
  Diagnostics none;
  return
      [plan = AddressPlan(config, none)](Address address) { return !plan.objection_to(address); };
}

void check_config(const Config& config, bool has_every_subnet, Diagnostics& diagnostics) {
  const AddressPlan plan(config, diagnostics);
  check_identities(config.subnets, diagnostics);
  check_interface_ids(config.subnets, diagnostics);
  check_distinct(config.hosts, plan, diagnostics);
  if (config.server.pair) check_pair(config, diagnostics);
  for (const Host& host : config.hosts) {
    host.for_each_reservation([&](Prefix reserved) {
      const std::optional<ReservationProblem> objection =
          reserved.length == 0 ? plan.objection_to(reserved.address) : plan.objection_to(reserved);
      if (objection && (has_every_subnet || objection->report != &Diagnostics::warning))
        report(*objection, host, reserved, diagnostics);
    });
  }
  if (!has_every_subnet) return;
  for (const ClientClass& each : config.classes) check_subnets_of(each, plan, diagnostics);
}

std::set<std::string_view> profile_names(const Config& config) {
  std::set<std::string_view> profiles{"", disk_profile};
  for (const BootProfile& profile : config.boot_profiles) profiles.insert(profile.name);
  return profiles;
}

void check_names(const Config& config, Diagnostics& diagnostics) {
  const std::set<std::string_view> profiles = profile_names(config);
  std::set<std::string_view> classes;
  for (const ClientClass& each : config.classes) classes.insert(each.name);

  const auto check_profile = [&](const std::string& name, unsigned line) {
    if (profiles.contains(name)) return;
    diagnostics.error(line, "there is no boot profile " + in_quotes(name),
                      "add a [boot.NAME] table for it, or name another");
  };
  for (const Host& host : config.hosts) check_profile(host.boot_name, host.line);
  for (const ClientClass& each : config.classes) check_profile(each.boot_name, each.line);
  for (const SubnetConfig& subnet : config.subnets) {
    check_profile(subnet.boot, subnet.line);
    for (const PoolConfig& pool : subnet.pools) {
      for (const std::string& name : pool.classes) {
        if (classes.contains(name)) continue;
        diagnostics.error(pool.line, "there is no class " + in_quotes(name),
                          "add a [[class]] of that name, or name another");
      }
    }
    if (subnet.policy.proxy && !subnet.pools.empty()) {
      diagnostics.error(subnet.line,
                        fmt::format("subnet {} is a proxy, and has pools", to_string(subnet.cidr)),
                        "remove them: on a proxy subnet another server gives the addresses");
    }
  }
}

Range usable_range(Prefix subnet) {
  const Range all = subnet.range();
  // RFC 3021: a /31 has no network or broadcast address.
  if (!subnet.address.is_v4() || subnet.host_bits() < 2) return all;
  return {Address(all.first.bits() + 1), Address(all.last.bits() - 1)};
}

}  // namespace leasehold::config

#include <absl/container/flat_hash_map.h>
#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <map>

#include "control/config/readers.h"
#include "control/config/spelling.h"

namespace leasehold {
namespace {

// The addresses of a subnet or of one of its pools.
struct Extent {
  Range range;
  const SubnetConfig* subnet;
  const PoolConfig* pool = nullptr;

  unsigned line() const { return pool != nullptr ? pool->line : subnet->line; }
  bool is_delegated() const { return pool != nullptr && pool->delegated_length != 0; }
  std::string name() const {
    return pool != nullptr ? "pool " + to_string(range) : "subnet " + to_string(subnet->cidr);
  }
};

void report_overlap(const Extent& extent, const Extent& other, Diagnostics& diagnostics) {
  diagnostics.error(
      extent.line(),
      fmt::format("{} overlaps {} at line {}", extent.name(), other.name(), other.line()),
      "shrink or remove one of them");
}

// Extents in the order of their addresses, each overlap among them reported and left out.
class Layout {
 public:
  void add(const Extent& extent, Diagnostics& diagnostics) {
    if (const Extent* other = overlapping(extent.range))
      return report_overlap(extent, *other, diagnostics);
    by_last_.emplace(extent.range.last, extent);
  }

  const Extent* overlapping(Range range) const {
    const auto found = by_last_.lower_bound(range.first);
    return found != by_last_.end() && found->second.range.overlaps(range) ? &found->second
                                                                          : nullptr;
  }

 private:
  std::map<Address, Extent> by_last_;
};

// A pool of prefixes may be carved from its own subnet, but must not give that link's prefix away.
void check_delegation(const Extent& pool, const Layout& subnets, Diagnostics& diagnostics) {
  const Prefix own = pool.subnet->cidr;
  if (own.range().contains(pool.range) && pool.pool->delegated_length > own.length) return;
  if (const Extent* subnet = subnets.overlapping(pool.range))
    report_overlap(pool, *subnet, diagnostics);
}

void check_identities(const std::vector<SubnetConfig>& subnets, Diagnostics& diagnostics) {
  std::map<std::pair<std::string_view, Family>, const SubnetConfig*> first_of_link;
  for (const SubnetConfig& subnet : subnets) {
    if (subnet.link.empty()) continue;
    const std::pair<std::string_view, Family> key{subnet.link, subnet.cidr.address.family()};
    const SubnetConfig& first = *first_of_link.emplace(key, &subnet).first->second;
    if (first.identify_by_id == subnet.identify_by_id) continue;
    diagnostics.error(
        subnet.line,
        fmt::format("identify-by differs from that of subnet {} at line {}, on link {}",
                    to_string(first.cidr), first.line, shown(subnet.link)),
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
                       fmt::format("{} {} already belongs to host {} at line {}", what_,
                                   write_(value), shown(owner.name), owner.line),
                       fmt::format("give each host its own {}", what_));
  }

 private:
  std::string_view what_;
  Write write_;
  Diagnostics& diagnostics_;
  absl::flat_hash_map<std::string_view, const Host*> owners_;
};

void check_distinct(const std::vector<Host>& hosts, Diagnostics& diagnostics) {
  Claims names("name", [](Bytes name) { return shown(text_of(name)); }, diagnostics);
  Claims macs("MAC", to_hex, diagnostics);
  Claims client_ids("client-id", to_hex, diagnostics);
  Claims addresses(
      "address", [](Bytes address) { return to_string(load<Address>(address.data())); },
      diagnostics);
  Claims uuids("UUID", to_hex, diagnostics);
  Claims ports("switch port", [](Bytes port) { return shown(text_of(port)); }, diagnostics);
  std::deque<std::string> port_names;
  for (const Host& host : hosts) {
    for (const Uuid& uuid : host.uuids) uuids.add(host, uuid);
    for (const SwitchPort& port : host.ports)
      ports.add(host, bytes_of(port_names.emplace_back(to_string(port))));
    names.add(host, bytes_of(host.name));
    for (const Mac& mac : host.macs) macs.add(host, mac.octets);
    for (const Buffer& id : host.client_ids) client_ids.add(host, id);
    for (const Address& address : host.addresses) {
      addresses.add(host, {reinterpret_cast<const uint8_t*>(&address), sizeof address});
    }
  }
}

// What is wrong with reserving an address.
struct Objection {
  std::string problem;
  std::string remedy;
  bool is_error = true;
};

class AddressPlan {
 public:
  AddressPlan(const Config& config, Diagnostics& diagnostics) {
    for (const SubnetConfig& subnet : config.subnets)
      subnets_.add({subnet.cidr.range(), &subnet}, diagnostics);
    for (const SubnetConfig& subnet : config.subnets) {
      for (const PoolConfig& pool : subnet.pools) {
        const Extent extent{pool.range, &subnet, &pool};
        pools_.add(extent, diagnostics);
        if (extent.is_delegated()) check_delegation(extent, subnets_, diagnostics);
      }
    }
  }

  std::optional<Objection> objection_to(Address address) const {
    const Extent* pool = pools_.overlapping({address, address});
    if (pool != nullptr && pool->is_delegated()) {
      return Objection{fmt::format("lies in the prefixes of line {}", pool->line()),
                       "reserve an address that is not delegated"};
    }
    const Extent* subnet = subnets_.overlapping({address, address});
    if (subnet == nullptr)
      return Objection{"is in no subnet", "it is not used until one covers it", false};
    const Range usable = usable_range(subnet->subnet->cidr);
    if (usable.contains(address)) return std::nullopt;
    return Objection{"is the network or broadcast address of " + subnet->name(),
                     "reserve one within " + to_string(usable)};
  }

 private:
  Layout subnets_;
  Layout pools_;
};

}  // namespace

std::function<bool(Address)> reservable_in(const Config& config) {
  Diagnostics none;
  return
      [plan = AddressPlan(config, none)](Address address) { return !plan.objection_to(address); };
}

void check_config(const Config& config, bool has_every_subnet, Diagnostics& diagnostics) {
  const AddressPlan plan(config, diagnostics);
  check_identities(config.subnets, diagnostics);
  check_distinct(config.hosts, diagnostics);
  for (const Host& host : config.hosts) {
    for (const Address address : host.addresses) {
      const std::optional<Objection> objection = plan.objection_to(address);
      if (!objection || !(objection->is_error || has_every_subnet)) continue;
      const std::string cause = fmt::format("address {} of host {} {}", to_string(address),
                                            shown(host.name), objection->problem);
      objection->is_error ? diagnostics.error(host.line, cause, objection->remedy)
                          : diagnostics.warning(host.line, cause, objection->remedy);
    }
  }
}

}  // namespace leasehold

#include "tools/leasectl/import/dnsmasq/defaults.h"

#include "tools/leasectl/import/option_values.h"

namespace leasehold::importer::masq {
namespace {

std::string wire_of(Address address) {
  return try_encode(address.family(), config::OptionType::ip, {to_string(address)}).value_or("");
}

}  // namespace

Defaults::Defaults(Directives& directives, std::span<const OwnAddress> own, Notes& notes)
    : own_(own), notes_(notes), domains_(directives.take("domain")) {
  for (const Directive* port : directives.take("port")) serves_dns_ = port->texts()[0] != "0";
}

Address Defaults::own_address_in(Prefix cidr) const {
  for (const Address address : listened_) {
    if (cidr.range().contains(address)) return address;
  }
  for (const OwnAddress& own : own_) {
    if (cidr.range().contains(own.prefix.address)) return own.prefix.address;
  }
  return {};
}

Rules Defaults::of(const SourceSubnet& subnet, const RangeLine& range) {
  Rules rules{time_rule(range.place, keys::lease_time, range.lease_time)};
  if (range.is_proxy) return {{range.place, keys::setting("proxy"), "true"}};
  if (subnet.family() == Family::v6) return rules;
  const Address broadcast = range.broadcast ? range.broadcast : subnet.cidr.range().last;
  rules.push_back({range.place, keys::option(Family::v4, 28), wire_of(broadcast)});
  for (const bool is_for_some : {false, true}) {
    for (const Directive* domain : domains_) {
      if ((domain->texts().size() > 1) == is_for_some) add_domain(*domain, subnet, rules);
    }
  }
  return rules;
}

// domain=NAME[,PREFIX|,FIRST,LAST][,local]
void Defaults::add_domain(const Directive& directive, const SourceSubnet& subnet, Rules& rules) {
  std::vector<std::string> fields = directive.texts();
  fields.resize(3);
  const auto range =
      Range::parse(Address::parse(fields[2]) ? fields[1] + "-" + fields[2] : fields[1]);
  const Range all = subnet.cidr.range();
  if (range && !range->overlaps(all)) return;
  if (fields[0] != "#" && (fields[1].empty() || (range && range->contains(all))))
    return rules.push_back({directive.place, keys::option(Family::v4, 15), fields[0]});
  notes_.add(directive.place, "this domain is not carried over",
             "set option domain-name for its subnet or pool");
}

// Unless it is told otherwise, dnsmasq names itself as the router and the DNS server.
void Defaults::add_own_address(const SourceSubnet& subnet, Rules& defaults) {
  if (defaults.front().key == keys::setting("proxy")) return;
  const bool v4 = subnet.family() == Family::v4;
  const Address own = own_address_in(subnet.cidr);
  for (const bool is_dns : {false, true}) {
    if (is_dns ? !serves_dns_ : !v4) continue;
    const Key key = keys::option(subnet.family(), !is_dns ? 3 : v4 ? 6 : 23);
    defaults.push_back({subnet.place, key, own ? wire_of(own) : ""});
    const Outcome outcome = evaluator_.outcome(subnet.family(), subnet.layers, subnet.tags);
    const RuleValue* value = find_value(outcome, key);
    const bool is_in_force = value != nullptr && value->rule == &defaults.back();
    if (!own) defaults.pop_back();
    if (is_in_force) note_own_address(subnet.place, is_dns, own);
  }
}

void Defaults::note_own_address(SourceLocation place, bool is_dns, Address own) {
  if (own && is_dns) {
    notes_.add(
        place,
        "clients are still sent to " + to_string(own) + " for DNS, which Leasehold does not serve",
        "keep dnsmasq for it, without dhcp-range, or change option dns-servers");
  } else if (!own) {
    notes_.add(place,
               is_dns
                   ? "dnsmasq names itself as the DNS server, and its address here is unknown"
                   : "dnsmasq names itself or the relay as the router, and that address is unknown",
               is_dns ? "set option dns-servers" : "set option routers");
  }
}

}  // namespace leasehold::importer::masq

// The peers have an entry for each address of a machine, and Leasehold has one host for them all.

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "control/config/spelling.h"
#include "tools/import/plan.h"

namespace leasehold::importer {
namespace {

using Machine = std::vector<const SourceHost*>;

// What no two hosts may share.
std::vector<std::string> claims_of(const SourceHost& host) {
  std::vector<std::string> claims;
  for (const Mac mac : host.macs) claims.push_back("mac " + to_string(mac));
  for (const std::string& id : host.client_ids) claims.push_back("id " + id);
  for (const std::string& id : host.circuit_ids) claims.push_back("port " + id);
  if (!host.remote_id.empty()) claims.push_back("switch " + host.remote_id);
  for (const Address address : host.addresses) claims.push_back("address " + to_string(address));
  return claims;
}

std::vector<Machine> machines_of(const std::vector<SourceHost>& hosts) {
  std::vector<size_t> parent(hosts.size());
  std::iota(parent.begin(), parent.end(), 0);
  const auto root = [&](size_t at) {
    while (parent[at] != at) at = parent[at] = parent[parent[at]];
    return at;
  };
  std::map<std::string, size_t> owners;
  for (size_t i = 0; i < hosts.size(); ++i) {
    for (const std::string& claim : claims_of(hosts[i])) {
      const size_t a = root(owners.emplace(claim, i).first->second);
      const size_t b = root(i);
      parent[std::max(a, b)] = std::min(a, b);
    }
  }
  std::vector<Machine> machines(hosts.size());
  for (size_t i = 0; i < hosts.size(); ++i) machines[root(i)].push_back(&hosts[i]);
  std::erase(machines, Machine());
  return machines;
}

class HostWriter {
 public:
  explicit HostWriter(Plan& plan) : plan_(plan) {
    for (const PlannedSubnet& subnet : plan.subnets) {
      by_last_.emplace(subnet.source->cidr.range().last, &subnet);
      if (!subnet.source->is_idle) first_.emplace(subnet.source->family(), &subnet);
    }
    for (const Rules& layer : plan.site.layers()) {
      for (const Rule& rule : layer) {
        const auto is_hosts = [](auto& test) {
          return test->subject.kind == Subject::Kind::host_tag;
        };
        tags_matter_ |= std::ranges::any_of(rule.when.tests(), is_hosts);
      }
    }
  }

  Table write(const Machine& machine) {
    Table table;
    const std::string name = names_.claim(name_of(machine));
    table.set("name", toml_string(name));
    const auto text = [](const auto& item) { return toml_string(to_string(item)); };
    write_list(machine, "macs", &SourceHost::macs, text, table);
    write_list(
        machine, "client-ids", &SourceHost::client_ids,
        [](const std::string& id) { return toml_string(to_hex(bytes_of(id))); }, table);
    write_list(machine, "circuit-id", &SourceHost::circuit_ids, toml_text_or_hex, table);
    for (const SourceHost* host : machine) {
      if (!host->remote_id.empty()) table.set("remote-id", toml_text_or_hex(host->remote_id));
    }
    write_list(machine, "addresses", &SourceHost::addresses, text, table);
    std::set<Family> families;
    for (const SourceHost* host : machine)
      merge(own_values(*host, name), *host, !families.insert(host->family).second, table);
    return table;
  }

 private:
  static std::string name_of(const Machine& machine) {
    for (const SourceHost* host : machine) {
      if (!host->name.empty()) return to_printable(bytes_of(host->name)).substr(0, 240);
    }
    const SourceHost& first = *machine.front();
    if (!first.macs.empty()) return bare_name(to_string(first.macs.front()));
    return first.addresses.empty() ? "host" : bare_name("host-" + to_string(first.addresses[0]));
  }

  template <class Item, class Write>
  static void write_list(const Machine& machine, const std::string& key,
                         std::vector<Item> SourceHost::* list, Write write_item, Table& to) {
    std::vector<std::string> items;
    std::set<std::string> seen;
    for (const SourceHost* host : machine) {
      for (const Item& item : host->*list) {
        if (seen.insert(write_item(item)).second) items.push_back(write_item(item));
      }
    }
    if (!items.empty()) to.set(key, toml_list(items));
  }

  const PlannedSubnet* subnet_of(const SourceHost& host) const {
    std::vector<Address> addresses = host.addresses;
    if (host.near) addresses.push_back(*host.near);
    for (const Address address : addresses) {
      const auto found = by_last_.lower_bound(address);
      if (address.family() != host.family || found == by_last_.end()) continue;
      if (found->second->source->cidr.range().contains(address)) return found->second;
    }
    return first_.contains(host.family) ? first_.at(host.family) : nullptr;
  }

  Table own_values(const SourceHost& host, const std::string& name) {
    Table table;
    if (!tags_matter_ && std::ranges::all_of(host.layers, &Rules::empty)) return table;
    static const SourceSubnet no_source;
    static const PlannedSubnet nowhere{&no_source};
    const PlannedSubnet* found = subnet_of(host);
    const PlannedSubnet& subnet = found != nullptr ? *found : nowhere;
    const Layers layers = joined(subnet.source->layers, host.layers);
    const Facts tags = joined(joined(subnet.source->tags, host.tags), {known_host()});
    const Outcome outcome = plan_.evaluator.outcome(host.family, layers, tags);
    write_outcome(plan_, host.family, own_part(plan_, outcome, subnet.outcome), "ignore", table);
    bool has_own_boot = false;
    for (const Rules* layer : host.layers) {
      for (const Rule& rule : *layer) {
        note_client_tests(plan_, rule, true);
        has_own_boot |= is_about_boot(rule.key);
      }
    }
    if (!has_own_boot && !tags_matter_) return table;
    const BootTable boot = plan_.trials.table(host.family, layers, tags);
    if (boot.is_served_by(subnet.boot) && (!has_own_boot || boot.only_file() == "")) return table;
    const BootChoice choice = choice_within(boot, subnet.boot);
    plan_.profiles.apply(choice, host.family, name, table);
    if (choice.has_files()) note_class_files(host);
    if (boot.loses_server) {
      plan_.site.notes.add(host.place, "the host's boot files now all come from one server",
                           "put them there");
    }
    return table;
  }

  void note_class_files(const SourceHost& host) {
    for (const PlannedClass& each : plan_.classes) {
      if (each.family != host.family || !each.boot || each.boot->file_option.empty()) continue;
      plan_.site.notes.add(
          each.place, fmt::format("the file of class {} beats a host's profile", shown(each.name)),
          "if hosts with a profile are in it, give the class a profile too");
    }
  }

  // An option that only one of two entries has would reach the other's subnet too.
  void merge(const Table& own, const SourceHost& host, bool has_family, Table& into) {
    const auto count_in = [&](const Table& table) {
      return std::ranges::count(table.options, host.family, &DraftOption::family);
    };
    bool differs = has_family && count_in(own) != count_in(into);
    for (const auto& entry : own.entries) {
      const auto same =
          std::ranges::find(into.entries, entry.first, [](auto& each) { return each.first; });
      differs |= same != into.entries.end() && *same != entry;
      if (same == into.entries.end()) into.entries.push_back(entry);
    }
    for (const DraftOption& option : own.options) {
      const auto same = std::ranges::find_if(into.options, [&](const DraftOption& each) {
        return each.family == option.family && each.code == option.code;
      });
      differs |= same != into.options.end() ? same->bytes != option.bytes : has_family;
      if (same == into.options.end()) into.options.push_back(option);
    }
    if (!differs) return;
    plan_.site.notes.add(host.place,
                         "this is one host with an earlier entry of its MAC, identifier or "
                         "address; its values hold in every subnet, and the earlier win",
                         "set those that differ in the subnets");
  }

  Plan& plan_;
  Names names_;
  std::map<Address, const PlannedSubnet*> by_last_;
  std::map<Family, const PlannedSubnet*> first_;
  bool tags_matter_ = false;
};

}  // namespace

void write_hosts(Plan& plan) {
  std::erase_if(plan.site.hosts, [&](const SourceHost& host) {
    if (claims_of(host).size() > host.addresses.size()) return false;
    plan.site.notes.add(host.place, "the host is left out: it has no MAC or identifier to match",
                        "add it with macs, client-ids or a circuit-id");
    return true;
  });
  HostWriter writer(plan);
  for (const Machine& machine : machines_of(plan.site.hosts))
    plan.draft.hosts.push_back(writer.write(machine));
}

}  // namespace leasehold::importer

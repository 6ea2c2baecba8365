// The peers have an entry for each address of a machine, and Leasehold has one host for them all.

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "base/text.h"
#include "dataplane/snapshot/routers.h"
#include "tools/leasectl/import/plan.h"

namespace leasehold::importer {
namespace {

using Machine = std::vector<const SourceHost*>;

class Subnets {
 public:
  explicit Subnets(const Plan& plan) {
    for (const PlannedSubnet& subnet : plan.subnets) {
      by_last_.emplace(subnet.source->cidr.range().last, &subnet);
      if (!subnet.source->is_idle) first_.emplace(subnet.source->family(), &subnet);
    }
  }

  const PlannedSubnet* covering(Address address) const {
    const auto found = by_last_.lower_bound(address);
    const bool covers =
        found != by_last_.end() && found->second->source->cidr.range().contains(address);
    return covers ? found->second : nullptr;
  }

  const PlannedSubnet* of(const SourceHost& host) const {
    std::vector<Address> addresses = host.addresses;
    if (host.near) addresses.push_back(*host.near);
    for (const Address address : addresses) {
      if (address.family() == host.family && covering(address) != nullptr) return covering(address);
    }
    return first_.contains(host.family) ? first_.at(host.family) : nullptr;
  }

 private:
  std::map<Address, const PlannedSubnet*> by_last_;
  std::map<Family, const PlannedSubnet*> first_;
};

bool is_router(Address address, const PlannedSubnet& subnet) {
  const RuleValue* routers = find_value(subnet.outcome, keys::option(Family::v4, 3));
  if (routers == nullptr) return false;
  const Option option{3, Buffer(routers->bytes.begin(), routers->bytes.end())};
  return std::ranges::count(routers_in(OptionSet({&option, 1})), address) != 0;
}

// Another rack's switch has ports of the same names.
std::string scope_of_ports(const SourceHost& host, const Subnets& subnets) {
  const PlannedSubnet* subnet = host.addresses.empty() ? nullptr : subnets.of(host);
  if (subnet == nullptr) return "";
  return subnet->source->link.empty() ? to_string(subnet->source->cidr) : subnet->source->link;
}

bool has_identity(const SourceHost& host) {
  return !host.macs.empty() || !host.client_ids.empty() || !host.circuit_ids.empty() ||
         !host.remote_id.empty();
}

// What no two hosts may share.
std::vector<std::string> claims_of(const SourceHost& host, const Subnets& subnets) {
  std::vector<std::string> claims;
  for (const Mac mac : host.macs) claims.push_back("mac " + to_string(mac));
  for (const std::string& id : host.client_ids) claims.push_back("id " + id);
  for (const std::string& id : host.circuit_ids)
    claims.push_back(fmt::format("port {} in {}", id, scope_of_ports(host, subnets)));
  if (!host.remote_id.empty()) claims.push_back("switch " + host.remote_id);
  for (const Address address : host.addresses) claims.push_back("address " + to_string(address));
  for (const Prefix prefix : host.prefixes) claims.push_back("prefix " + to_string(prefix));
  return claims;
}

std::vector<Machine> machines_of(const std::vector<SourceHost>& hosts, const Subnets& subnets) {
  std::vector<size_t> parent(hosts.size());
  std::iota(parent.begin(), parent.end(), 0);
  const auto root = [&](size_t at) {
    while (parent[at] != at) at = parent[at] = parent[parent[at]];
    return at;
  };
  std::map<std::string, size_t> owners;
  for (size_t i = 0; i < hosts.size(); ++i) {
    for (const std::string& claim : claims_of(hosts[i], subnets)) {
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
  HostWriter(Plan& plan, const Subnets& subnets) : plan_(plan), subnets_(subnets) {
    for (const Rules& layer : plan.site.layers()) {
      for (const Rule& rule : layer) {
        const auto is_hosts = [](auto& test) {
          return test->subject.kind == Subject::Kind::host_tag;
        };
        tags_matter_ |= std::ranges::any_of(rule.when.tests(), is_hosts);
      }
    }
  }

  TomlTable write(const Machine& machine) {
    TomlTable table;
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
    write_list(machine, "prefixes", &SourceHost::prefixes, text, table);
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
                         std::vector<Item> SourceHost::* list, Write write_item, TomlTable& to) {
    std::vector<std::string> items;
    std::set<std::string> seen;
    for (const SourceHost* host : machine) {
      for (const Item& item : host->*list) {
        if (seen.insert(write_item(item)).second) items.push_back(write_item(item));
      }
    }
    if (!items.empty()) to.set(key, toml_list(items));
  }

  TomlTable own_values(const SourceHost& host, const std::string& name) {
    TomlTable table;
    if (!tags_matter_ && std::ranges::all_of(host.layers, &Rules::empty)) return table;
    static const SourceSubnet no_source;
    static const PlannedSubnet nowhere{&no_source};
    const PlannedSubnet* found = subnets_.of(host);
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
          each.place,
          fmt::format("the file of class {} takes precedence over a host's profile",
                      in_quotes(each.name)),
          "if hosts with a profile are in it, give the class a profile too");
    }
  }

  // An option that only one of two entries has would reach the other's subnet too.
  void merge(const TomlTable& own, const SourceHost& host, bool has_family, TomlTable& into) {
    const auto count_in = [&](const TomlTable& table) {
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
  const Subnets& subnets_;
  Names names_;
  bool tags_matter_ = false;
};

void leave_out_routers(SourceHost& host, const Subnets& subnets, Notes& notes) {
  std::erase_if(host.addresses, [&](Address address) {
    const PlannedSubnet* subnet = address.is_v4() ? subnets.covering(address) : nullptr;
    if (subnet == nullptr || !is_router(address, *subnet)) return false;
    notes.add(host.place, to_string(address) + " is left out: a router's address is never given",
              "set it on the router itself");
    return true;
  });
}

// The peers tell a host its name only where their files say so, and those now have the option.
void withhold_names(TomlTable& options) {
  const auto is_name = [](const DraftOption& each) {
    return each.family == Family::v4 && each.code == 12;
  };
  if (std::ranges::none_of(options.options, is_name)) options.set("host-name", "false");
}

}  // namespace

void write_hosts(Plan& plan) {
  std::erase_if(plan.site.hosts, [&](const SourceHost& host) {
    if (has_identity(host)) return false;
    plan.site.notes.add(host.place, "the host is left out: it has no MAC or identifier to match",
                        "add it with macs, client-ids or a circuit-id");
    return true;
  });
  const Subnets subnets(plan);
  for (SourceHost& host : plan.site.hosts) {
    const bool was_in_a_subnet = host.near || !host.addresses.empty();
    leave_out_routers(host, subnets, plan.site.notes);
    if (was_in_a_subnet && host.addresses.empty() && !host.circuit_ids.empty() &&
        host.remote_id.empty())
      plan.site.notes.add(host.place,
                          "the host has no address, so its switch port now holds on every link",
                          "give it a relay or a remote-id");
  }
  HostWriter writer(plan, subnets);
  for (const Machine& machine : machines_of(plan.site.hosts, subnets))
    plan.draft.hosts.push_back(writer.write(machine));
  if (!plan.draft.hosts.empty()) withhold_names(plan.draft.options);
}

}  // namespace leasehold::importer

#include <fmt/core.h>

#include <algorithm>

#include "control/config/checks.h"
#include "dataplane/snapshot/routers.h"
#include "tools/leasectl/import/plan.h"

namespace leasehold::importer {
namespace {

constexpr std::string_view subnet_settings =
    "bootp decline-time default-route identify-by known-only proxy rapid-commit "
    "router-advertisements server-id";

struct Admission {
  bool is_known_only = false;
  std::vector<Facts> members;     // none if it is open to all
  std::vector<Facts> exceptions;  // that no key of a pool can turn away
};

bool is_only_for_hosts(const MatchCondition& admits, const Facts& tags) {
  const auto needs_host = [](const Facts& term) { return implies(term, *known_host()); };
  return std::ranges::all_of(admits.terms(), needs_host) &&
         admits.holds_for(joined(tags, {known_host()}));
}

// Throws Unsupported if the pool would admit nobody.
Admission admission_of(const MatchCondition& admits, const Facts& tags) {
  Admission admission{.is_known_only = true, .exceptions = admits.exceptions()};
  bool is_open = false;
  std::vector<Facts> terms = admits.terms();
  for (Facts& term : terms) admission.is_known_only &= implies(term, *known_host());
  for (Facts& term : terms) {
    std::erase_if(term, [&](const Fact& test) {
      return implies(tags, *test) || (admission.is_known_only && implies({known_host()}, *test));
    });
    const auto is_lost = [](auto& test) { return test->subject.is_tag() || test->any_of.empty(); };
    if (std::ranges::any_of(term, is_lost)) {
      admission.exceptions.emplace_back();
      continue;
    }
    is_open |= term.empty();
    admission.members.push_back(std::move(term));
  }
  if (admission.members.empty()) {
    throw Unsupported(
        "the pool is left out, because no class can describe the clients that it allows",
        "add it with classes or known-only");
  }
  if (is_open) admission.members.clear();
  return admission;
}

// The fewest prefixes that make up a range.
std::vector<Prefix> prefixes_of(Range range) {
  std::vector<Prefix> prefixes;
  for (Address first = range.first;;) {
    Prefix prefix{first, 0};
    while (prefix.range().first != first || prefix.range().last > range.last) ++prefix.length;
    prefixes.push_back(prefix);
    if (prefix.range().last == range.last) return prefixes;
    first = Address(prefix.range().last.bits() + 1);
  }
}

class SubnetWriter {
 public:
  SubnetWriter(Plan& plan, const PlannedSubnet& subnet, const std::vector<Facts>& link_classes)
      : plan_(plan), subnet_(subnet), source_(*subnet.source), link_classes_(link_classes) {}

  DraftSubnet write(bool shares_link, const Outcome& inherited) && {
    TomlTable& table = draft_.table;
    table.set("cidr", toml_string(to_string(source_.cidr)));
    if (shares_link) table.set("link", toml_string(source_.link));
    std::vector<std::string> ids;
    std::ranges::transform(source_.interface_ids, std::back_inserter(ids), toml_text_or_hex);
    if (!ids.empty()) table.set("interface-id", toml_list(ids));
    std::vector<std::string> tags;
    for (const Fact& tag : source_.tags) tags.push_back(tag->subject.tag);
    if (!tags.empty() && !plan_.site.dnsmasq.empty()) table.set("tags", toml_strings(tags));
    plan_.site.notes.attempt(source_.place, [&] {
      if (is_only_for_hosts(source_.admits, source_.tags)) table.set("known-only", "true");
    });
    Outcome own = subnet_.outcome;
    std::erase_if(own, [&](const auto& entry) {
      return inherited.contains(entry.first) || is_needless(entry.first, entry.second);
    });
    write_outcome(plan_, source_.family(), own, subnet_settings, table);
    plan_.profiles.apply(choice_for_subnet(subnet_.boot), source_.family(),
                         "net-" + to_string(source_.cidr.address), table);
    note_default_route();
    for (const SourcePool& pool : source_.pools)
      plan_.site.notes.attempt(pool.place, [&] { write_pool(pool); });
    return std::move(draft_);
  }

 private:
  bool is_needless(const Key& key, const RuleValue& value) const {
    if (key == keys::setting("probe")) return true;
    if (source_.family() == Family::v6) return key.name == "bootp" || key.name == "server-id";
    if (key != keys::option(Family::v4, 1) || value.bytes.size() != 4) return false;
    return load_be32(bytes_of(value.bytes).data()) ==
           static_cast<uint32_t>(~uint64_t{0} << source_.cidr.host_bits());
  }

  void note_default_route() {
    if (!subnet_.outcome.contains(keys::option(Family::v4, 3))) return;
    for (const uint16_t code : {121, 249}) {
      const RuleValue* routes = find_value(subnet_.outcome, keys::option(Family::v4, code));
      if (routes == nullptr || !lacks_default_route(code, bytes_of(routes->bytes))) continue;
      plan_.site.notes.add(routes->rule->place,
                           "Leasehold adds a default route through the first router to these",
                           "remove option routers if clients are to have none");
    }
  }

  void write_pool(const SourcePool& pool) {
    const Layers layers = joined(source_.layers, pool.layers);
    const Facts tags = joined(source_.tags, pool.tags);
    Outcome outcome = plan_.evaluator.outcome(source_.family(), layers, tags);
    if (outcome.contains(keys::setting("ignore"))) {
      throw Unsupported("the pool is left out, because its clients are ignored",
                        "add it with classes or known-only");
    }
    TomlTable table;
    write_admission(pool, tags, table);
    const RuleValue* probe = find_value(outcome, keys::setting("probe"));
    if (probe != nullptr && pool.delegated_length == 0) table.set("probe", probe->bytes);
    outcome = own_part(plan_, outcome, subnet_.outcome);
    outcome.erase(keys::setting("probe"));
    note_stronger_classes(outcome);
    write_outcome(plan_, source_.family(), outcome, "", table);
    write_boot(pool, plan_.trials.table(source_.family(), layers, tags), table);
    for (const Rules* layer : pool.layers) {
      for (const Rule& rule : *layer) note_client_tests(plan_, rule, false);
    }
    write_extents(pool, table);
  }

  void write_admission(const SourcePool& pool, const Facts& tags, TomlTable& table) {
    const MatchCondition admits = source_.admits && pool.admits;
    const Admission admission = admission_of(admits, tags);
    if (admission.is_known_only && !is_only_for_hosts(source_.admits, source_.tags))
      table.set("known-only", "true");
    if (!admission.members.empty())
      table.set("classes", toml_strings(classes_for(plan_, source_.family(), admission.members)));
    const auto is_turned_away = [&](const Facts& kind) { return is_kept_out(admission, kind); };
    if (admits.has_unknown() || !std::ranges::all_of(admission.exceptions, is_turned_away)) {
      plan_.site.notes.add(pool.place,
                           "the pool's allow and deny rules are carried over only in part, so it "
                           "may serve clients that it refused before",
                           "give those a pool of their own with classes, or ignore them");
    }
    const auto was_admitted = [&](const Facts& kind) {
      return admits.holds_for(joined(kind, tags));
    };
    if (admission.members.empty() && pool.delegated_length == 0 &&
        std::ranges::any_of(link_classes_, was_admitted)) {
      plan_.site.notes.add(pool.place, "members of a class with a pool here no longer use this one",
                           "make their own pool large enough");
    }
  }

  // The members of a class that has a pool on the link use no open one.
  bool is_kept_out(const Admission& admission, const Facts& kind) const {
    if (kind.empty()) return false;
    if (admission.members.empty()) {
      return std::ranges::any_of(link_classes_, [&](auto& other) { return implies(kind, other); });
    }
    return std::ranges::none_of(
        admission.members, [&](const Facts& member) { return both(member, kind).has_value(); });
  }

  void note_stronger_classes(const Outcome& outcome) {
    if (!plan_.site.pools_beat_classes) return;
    for (const auto& [key, value] : outcome) {
      const auto has_key = [&](auto& each) { return each.outcome.contains(key); };
      if (std::ranges::none_of(plan_.classes, has_key)) continue;
      plan_.site.notes.add(value.rule->place,
                           "a class's value now takes precedence over this value of the pool",
                           "remove it from the class if that is wrong");
    }
  }

  // A pool has no profile. Its option applies where the subnet's profile has no file.
  void write_boot(const SourcePool& pool, const BootTable& boot, TomlTable& table) {
    if (boot.is_served_by(subnet_.boot)) return;
    const BootChoice choice = choice_within(boot, subnet_.boot);
    if (!choice.profile && !choice.is_disk && !choice_for_subnet(subnet_.boot).has_files())
      return plan_.profiles.apply(choice, source_.family(), "", table);
    if (source_.pools.size() > 1 || subnet_.boot.only_file() != "") {
      return plan_.site.notes.add(pool.place, "the pool's own boot files and server are left out",
                                  "give its subnet or its class a boot profile");
    }
    plan_.profiles.apply(choice_for_subnet(boot), source_.family(),
                         "net-" + to_string(source_.cidr.address), draft_.table);
    plan_.site.notes.add(pool.place, "the pool's boot files now hold for its whole subnet",
                         "set boot = \"disk\" for hosts that are not to get them");
  }

  void write_extents(const SourcePool& pool, const TomlTable& rest) {
    const auto add = [&](TomlTable table) {
      table.entries.insert(table.entries.end(), rest.entries.begin(), rest.entries.end());
      table.options = rest.options;
      draft_.pools.push_back(std::move(table));
    };
    if (pool.delegated_length != 0) {
      for (const Prefix prefix : prefixes_of(pool.range)) {
        add({{{"prefix", toml_string(to_string(prefix))},
              {"delegated-length", std::to_string(pool.delegated_length)}}});
      }
      return;
    }
    const Range usable = config::usable_range(source_.cidr);
    if (!usable.overlaps(pool.range))
      throw Unsupported("the pool is left out: it has no address of its subnet", "correct it");
    const Range range{std::max(pool.range.first, usable.first),
                      std::min(pool.range.last, usable.last)};
    if (range != pool.range) {
      plan_.site.notes.add(pool.place, "the pool is cut to " + to_string(range),
                           "clients can use no other of its addresses");
    }
    add({{{"range", toml_string(to_string(range))}}});
  }

  Plan& plan_;
  const PlannedSubnet& subnet_;
  const SourceSubnet& source_;
  const std::vector<Facts>& link_classes_;  // those that have a pool of addresses on the link
  DraftSubnet draft_;
};

std::string link_of(const SourceSubnet& subnet) {
  return fmt::format("{} {}", name_of(subnet.family()),
                     subnet.link.empty() ? to_string(subnet.cidr) : subnet.link);
}

std::map<std::string, std::vector<Facts>> classes_by_link(const SourceModel& site) {
  std::map<std::string, std::vector<Facts>> classes;
  for (const SourceSubnet& subnet : site.subnets) {
    std::vector<Facts>& of_link = classes[link_of(subnet)];
    for (const SourcePool& pool : subnet.pools) {
      // Writing the pool notes the same again.
      Notes().attempt(pool.place, [&] {
        const Admission admission =
            admission_of(subnet.admits && pool.admits, joined(subnet.tags, pool.tags));
        if (pool.delegated_length != 0) return;
        of_link.insert(of_link.end(), admission.members.begin(), admission.members.end());
      });
    }
  }
  return classes;
}

// The options that one statement gives to all of several subnets.
Outcome common_options(const Plan& plan, Family family) {
  Outcome common;
  size_t count = 0;
  for (const PlannedSubnet& subnet : plan.subnets) {
    if (subnet.source->family() != family) continue;
    if (count++ == 0) common = subnet.outcome;
    std::erase_if(common, [&](const auto& entry) {
      const RuleValue* value = find_value(subnet.outcome, entry.first);
      return entry.first.kind != Key::Kind::option || value == nullptr ||
             value->rule != entry.second.rule || *value != entry.second;
    });
  }
  return count > 1 ? common : Outcome();
}

}  // namespace

void plan_subnets(Plan& plan) {
  for (const SourceSubnet& subnet : plan.site.subnets) {
    plan.subnets.push_back({&subnet,
                            plan.evaluator.outcome(subnet.family(), subnet.layers, subnet.tags),
                            plan.trials.table(subnet.family(), subnet.layers, subnet.tags)});
    plan.draft.has_ipv6 |= subnet.family() == Family::v6;
  }
}

void write_subnets(Plan& plan) {
  std::map<Family, Outcome> common;
  for (const Family family : {Family::v4, Family::v6}) {
    common[family] = common_options(plan, family);
    write_outcome(plan, family, common[family], "", plan.draft.options);
  }
  std::map<std::string, size_t> link_sizes;
  for (const SourceSubnet& subnet : plan.site.subnets) ++link_sizes[subnet.link];
  const auto link_classes = classes_by_link(plan.site);
  for (const PlannedSubnet& subnet : plan.subnets) {
    const SourceSubnet& source = *subnet.source;
    const bool shares_link = !source.link.empty() && link_sizes[source.link] > 1;
    plan.draft.subnets.push_back(SubnetWriter(plan, subnet, link_classes.at(link_of(source)))
                                     .write(shares_link, common[source.family()]));
  }
}

}  // namespace leasehold::importer

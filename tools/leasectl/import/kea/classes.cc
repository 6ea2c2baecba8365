#include "tools/leasectl/import/kea/classes.h"

#include <algorithm>

#include "tools/leasectl/import/kea/unsupported.h"

namespace leasehold::importer::kea {
namespace {

void collect_host_classes(const KeaJson& json, std::set<std::string>& names) {
  for (const KeaJson& child : json.children) {
    if (json.key != "reservations" || json.kind != KeaJson::Kind::map) {
      collect_host_classes(child, names);
    } else if (child.key == "client-classes") {
      for (const KeaJson& name : child.items()) names.insert(name.text());
    }
  }
}

// The class that is defined first is the strongest.
void put_first(Rules rules, const MatchCondition& when, Rules& into) {
  for (Rule& rule : rules) rule.when = when;
  into.insert(into.begin(), rules.begin(), rules.end());
}

}  // namespace

Fact tag_of_class(const std::string& name) {
  return make_fact({.kind = Subject::Kind::host_tag, .tag = "class " + name});
}

void read_fields(const KeaJson& scope, Notes& notes, Rules& into) {
  if (const KeaJson* time = scope.find("valid-lifetime")) {
    notes.attempt(time->place, [&] {
      into.push_back(time_rule(time->place, keys::lease_time, time->number()));
    });
  }
  if (const std::string file = scope.text_at("boot-file-name"); !file.empty())
    into.push_back({scope.at("boot-file-name").place, keys::boot_file, file});
  const std::string server = scope.text_at("next-server");
  if (server.empty() || server == "0.0.0.0") return;
  const SourceLocation place = scope.at("next-server").place;
  const auto address = Address::parse(server);
  if (!address || !address->is_v4()) fail(place, "next-server is no IPv4 address", "correct it");
  into.push_back({place, keys::boot_server, to_string(*address)});
}

KeaClasses::KeaClasses(Family family, const KeaJson& server, const KeaOptions& options,
                       SourceModel& site)
    : family_(family),
      site_(site),
      option_rules_(site.new_layer()),
      field_rules_(site.new_layer()) {
  collect_host_classes(server, given_by_hosts_);
  for (const KeaJson& entry : server.items_at("client-classes")) {
    note_others(entry,
                "name test option-def option-data valid-lifetime next-server boot-file-name "
                "only-if-required only-in-additional-list",
                site.notes);
    const std::string& name = entry.at("name").text();
    const MatchCondition members = members_[name] = read_members(entry, options);
    site.class_names.push_back({entry.place, family, name, members});
    KeaOptions own = options;
    own.define(entry);
    Rules option_rules = entry.items_at("option-def").empty() ? Rules() : own.containers();
    Rules field_rules;
    own.read(entry, option_rules);
    read_fields(entry, site.notes, field_rules);
    if (name == "DROP") field_rules.push_back({entry.place, keys::setting("ignore"), "true"});
    const bool must_be_required =
        entry.flag_at("only-if-required") || entry.flag_at("only-in-additional-list");
    Rules* apart = must_be_required ? &site.new_layer() : nullptr;
    if (apart != nullptr) when_required_[name] = apart;
    put_first(std::move(option_rules), members, apart != nullptr ? *apart : option_rules_);
    put_first(std::move(field_rules), members, apart != nullptr ? *apart : field_rules_);
  }
}

MatchCondition KeaClasses::read_members(const KeaJson& entry, const KeaOptions& options) const {
  const std::string& name = entry.at("name").text();
  if (entry.text_at("test").empty()) return members_of(name);
  const KeaJson& test = entry.at("test");
  try {
    const MatchCondition passes = parse_test(family_, test, options, *this, site_.notes);
    return given_by_hosts_.contains(name) ? passes || MatchCondition(tag_of_class(name)) : passes;
  } catch (const Unsupported& gap) {
    site_.notes.add(test.place, "no client will pass this test, which is not carried over",
                    gap.what());
    return MatchCondition::unknown();
  }
}

MatchCondition KeaClasses::members_of(const std::string& name) const {
  constexpr std::string_view by_vendor = "VENDOR_CLASS_";
  if (members_.contains(name)) return members_.at(name);
  if (name == "ALL") return {};
  if (name == "KNOWN") return MatchCondition(known_host());
  if (name == "UNKNOWN") return !MatchCondition(known_host());
  if (name.starts_with(by_vendor))
    return MatchCondition(
        make_fact({Subject::Kind::vendor_class}, {{name.substr(by_vendor.size())}}));
  // Otherwise only a hook can give it members.
  return given_by_hosts_.contains(name) ? MatchCondition(tag_of_class(name))
                                        : MatchCondition::unknown();
}

MatchCondition KeaClasses::admitted_by(const KeaJson& scope) const {
  std::optional<MatchCondition> admitted;
  const auto admit = [&](const std::string& name) {
    if (!name.empty()) admitted = admitted ? *admitted || members_of(name) : members_of(name);
  };
  const bool is_read = site_.notes.attempt(scope.place, [&] {
    admit(scope.text_at("client-class"));
    for (const KeaJson& name : scope.items_at("client-classes")) admit(name.text());
  });
  return is_read ? admitted.value_or(MatchCondition()) : MatchCondition::unknown();
}

Layers KeaClasses::required_by(const KeaJson& scope) const {
  Layers layers;
  for (const std::string_view key : {"require-client-classes", "evaluate-additional-classes"}) {
    for (const KeaJson& name : scope.items_at(key)) {
      const auto found = when_required_.find(name.text());
      if (found != when_required_.end()) layers.insert(layers.begin(), found->second);
    }
  }
  return layers;
}

}  // namespace leasehold::importer::kea

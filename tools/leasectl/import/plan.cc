#include "tools/leasectl/import/plan.h"

#include <algorithm>

#include "base/text.h"
#include "control/config/values.h"

namespace leasehold::importer {

Layers joined(Layers weaker, const Layers& stronger) {
  weaker.insert(weaker.end(), stronger.begin(), stronger.end());
  return weaker;
}

Facts joined(Facts some, const Facts& more) {
  some.insert(some.end(), more.begin(), more.end());
  return some;
}

std::string describe(Family family, const Key& key) {
  if (key.kind != Key::Kind::option) return key.name;
  const config::StandardOption* standard =
      config::find_option(family, static_cast<uint16_t>(key.code));
  return "option " + (standard != nullptr ? std::string(standard->name) : std::to_string(key.code));
}

void write_outcome(Plan& plan, Family family, const Outcome& outcome, std::string_view allowed,
                   TomlTable& to) {
  for (const auto& [key, value] : outcome) {
    if (key.kind == Key::Kind::option) {
      const config::OptionType type =
          value.rule->key == key ? value.rule->type : config::OptionType::hex;
      to.options.push_back(
          {family, static_cast<uint16_t>(key.code), value.bytes, type, value.always});
    } else if (key == keys::lease_time) {
      to.set(key.name,
             toml_duration(static_cast<Seconds>(parse_decimal<int64_t>(value.bytes).value_or(0))));
    } else if (is_among(key.name, allowed)) {
      to.set(key.name, value.bytes);
    } else {
      plan.site.notes.add(value.rule->place, key.name + " cannot be set here, and is left out",
                          key.name == "ignore" ? "set it in a [[class]] or a [[host]]"
                                               : "set it for the whole [[subnet]]");
    }
  }
}

Outcome own_part(Plan& plan, const Outcome& own, const Outcome& around) {
  Outcome part;
  for (const auto& [key, value] : own) {
    const RuleValue* outer = find_value(around, key);
    if (outer == nullptr || outer->rule != value.rule || *outer != value) part.emplace(key, value);
  }
  for (const auto& [key, value] : around) {
    if (own.contains(key)) continue;
    const Family family = key.name == top_space(Family::v6) ? Family::v6 : Family::v4;
    plan.site.notes.add(value.rule->place,
                        describe(family, key) + " also reaches hosts or pools that were excepted",
                        "if it harms them, move it from the subnet to those that need it");
  }
  return part;
}

void note_client_tests(Plan& plan, const Rule& rule, bool has_profile) {
  const auto is_lost = [&](const Fact& test) {
    if (test->subject.is_tag()) return false;
    return !has_profile || !is_about_boot(rule.key) || !is_about_firmware(*test);
  };
  if (std::ranges::none_of(rule.when.tests(), is_lost)) return;
  plan.site.notes.add(rule.place,
                      "this depends on both the client's message and its host or pool, so it is "
                      "carried over as for a client that passes none of its tests",
                      "write a [[class]] for the others");
}

}  // namespace leasehold::importer

#include "tools/leasectl/import/rules.h"

#include "base/text.h"
#include "control/config/values.h"

namespace leasehold::importer {
namespace {

constexpr size_t max_steps = 200'000'000;
// Spaces may hold each other, so packing them counts too.
constexpr size_t steps_per_suboption = 10;
constexpr unsigned max_encapsulation = 3;

void append_number(std::string& bytes, size_t number, unsigned size) {
  while (size-- > 0) bytes += static_cast<char>(number >> 8 * size);
}

// The options of one space by code, each container filled from its own space.
std::map<uint32_t, RuleValue> options_of(const Outcome& all, const std::string& space,
                                         unsigned depth, Evaluator& evaluator) {
  std::map<uint32_t, RuleValue> options;
  const auto for_each = [&](Key::Kind kind, auto visit) {
    for (auto at = all.lower_bound({kind, space}); at != all.end(); ++at) {
      if (at->first.kind != kind || at->first.name != space) break;
      visit(at->first.code, at->second);
    }
  };
  for_each(Key::Kind::option,
           [&](uint32_t code, const RuleValue& value) { options[code] = value; });
  if (depth == max_encapsulation) return options;
  for_each(Key::Kind::container, [&](uint32_t code, const RuleValue& container) {
    const Framing framing = container.rule->framing;
    evaluator.spend(steps_per_suboption, container.rule->place);
    RuleValue packed;
    for (const auto& [inner_code, inner] : options_of(all, container.bytes, depth + 1, evaluator)) {
      evaluator.spend(steps_per_suboption + inner.bytes.size(), inner.rule->place);
      append_number(packed.bytes, inner_code, framing.code);
      append_number(packed.bytes, inner.bytes.size(), framing.length);
      if (framing.length == 1 && inner.bytes.size() > UINT8_MAX)
        fail(inner.rule->place, "the sub-option is longer than 255 bytes", "shorten it");
      packed.bytes += inner.bytes;
      packed.always |= inner.always;
      packed.rule = inner.rule;
    }
    if (packed.rule != nullptr) options.emplace(code, std::move(packed));
  });
  return options;
}

std::optional<RuleValue> lease_time_of(const Outcome& all) {
  const RuleValue* time = find_value(all, keys::lease_time);
  if (time == nullptr) return std::nullopt;
  const auto seconds = [](const RuleValue* value) {
    return parse_decimal<int64_t>(value->bytes).value_or(0);
  };
  const RuleValue* longest = find_value(all, keys::longest_lease);
  const RuleValue* shortest = find_value(all, keys::shortest_lease);
  if (longest != nullptr && seconds(longest) < seconds(time)) time = longest;
  if (shortest != nullptr && seconds(shortest) > seconds(time)) time = shortest;
  return *time;
}

// Leasehold tells HTTP boot so by itself.
bool is_http_client(Family family, uint32_t code, const RuleValue& value) {
  return code == (family == Family::v4 ? 60 : 16) && value.bytes.ends_with("HTTPClient");
}

}  // namespace

bool is_about_boot(const Key& key) {
  if (key.kind != Key::Kind::option) return key.kind == Key::Kind::boot;
  return (key.code == 67 && key.name == "dhcp") || (key.code == 59 && key.name == "dhcp6");
}

const RuleValue* find_value(const Outcome& outcome, const Key& key) {
  const auto found = outcome.find(key);
  return found == outcome.end() ? nullptr : &found->second;
}

void Evaluator::spend(size_t steps, SourceLocation place) {
  if ((steps_ += steps) <= max_steps) return;
  fail(place, "there are too many conditions for this many subnets and hosts",
       "import the file without its conditions, and write those as [[class]] tables");
}

Outcome Evaluator::strongest(const Layers& layers, const Facts& client, bool about_boot) {
  Outcome outcome;
  for (const Rules* layer : layers) {
    for (const Rule& rule : *layer) {
      const bool is_wanted = is_about_boot(rule.key) == about_boot;
      spend(is_wanted ? rule.when.size() : 1, rule.place);
      if (!is_wanted || !rule.when.holds_for(client)) continue;
      if (rule.value) {
        outcome[rule.key] = {*rule.value, rule.always, &rule};
      } else {
        outcome.erase(rule.key);
      }
    }
  }
  return outcome;
}

Outcome Evaluator::outcome(Family family, const Layers& layers, const Facts& client) {
  const Outcome all = strongest(layers, client, false);
  Outcome outcome;
  for (const auto& [key, value] : all) {
    if (key.kind == Key::Kind::setting) outcome.emplace(key, value);
  }
  if (const auto time = lease_time_of(all)) outcome.emplace(keys::lease_time, *time);
  for (auto& [code, value] : options_of(all, top_space(family), 0, *this)) {
    if (is_http_client(family, code, value)) continue;
    value.always |= all.contains({Key::Kind::forced, top_space(family), code});
    outcome.emplace(Key{Key::Kind::option, top_space(family), code}, std::move(value));
  }
  return outcome;
}

// Firmware that is given both the option and the header's field takes the option.
BootAnswer Evaluator::boot(Family family, const Layers& layers, const Facts& client) {
  const Outcome all = strongest(layers, client, true);
  const RuleValue* file = find_value(all, keys::boot_option(family));
  const RuleValue* server = family == Family::v4 ? find_value(all, keys::boot_server) : nullptr;
  if (file == nullptr && family == Family::v4) file = find_value(all, keys::boot_file);
  if (file == nullptr) return {};
  return {file->bytes, server != nullptr ? server->bytes : "", file->rule->place};
}

}  // namespace leasehold::importer

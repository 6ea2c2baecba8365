#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "tools/leasectl/import/plan.h"

namespace leasehold::importer {
namespace {

using enum Subject::Kind;

// A final star marks a prefix, so one that is meant as itself is written as hex.
std::string pattern_text(const MatchPattern& pattern) {
  const std::string star = pattern.is_prefix ? "*" : "";
  if (is_plain_text(pattern.bytes) && (pattern.is_prefix || !pattern.bytes.ends_with('*')))
    return toml_string(pattern.bytes + star);
  return fmt::format("{{ hex = \"{}{}\" }}", to_hex(bytes_of(pattern.bytes)), star);
}

std::string architecture_text(const MatchPattern& pattern) {
  const uint16_t number = load_be16(bytes_of(pattern.bytes).data());
  const auto name = architecture_name(number);
  return name ? toml_string(*name) : std::to_string(number);
}

void write_test(Family family, const Test& test, TomlTable& to) {
  const bool v4 = family == Family::v4;
  const auto write = [&](const std::string& key, auto text_of_pattern) {
    std::vector<std::string> items;
    for (const MatchPattern& pattern : test.any_of) items.push_back(text_of_pattern(pattern));
    to.set("match." + key, toml_items(items));
  };
  const auto write_option = [&](uint16_t code) {
    write(fmt::format("option{}.{}", v4 ? "" : "6", code), pattern_text);
  };
  const bool is_any = std::ranges::count(test.any_of, "", &MatchPattern::bytes) != 0;
  switch (test.subject.kind) {
    case mac:
      if (is_any) return write_option(v4 ? 53 : 1);
      return write("mac-prefix",
                   [](auto& each) { return toml_string(to_hex(bytes_of(each.bytes))); });
    case architecture:
      return is_any ? write_option(v4 ? 93 : 61) : write("arch", architecture_text);
    case vendor_class: return write("vendor-class", pattern_text);
    case user_class: return write("user-class", pattern_text);
    case circuit_id: return write("circuit-id", pattern_text);
    case remote_id: return write("remote-id", pattern_text);
    default: return write_option(test.subject.code);
  }
}

bool is_same_class_setting(const Facts& a, const Facts& b) {
  return implies(a, b) && implies(b, a);
}

// The one kind of client that is `a` or `b`, if they differ in a single test.
std::optional<Facts> either(const Facts& a, const Facts& b) {
  if (a.size() != b.size()) return std::nullopt;
  Facts merged = a;
  size_t differences = 0;
  for (Fact& fact : merged) {
    const Test* other = find_fact(b, fact->subject);
    if (other == nullptr) return std::nullopt;
    if (other->any_of == fact->any_of) continue;
    std::vector<MatchPattern> any_of = fact->any_of;
    any_of.insert(any_of.end(), other->any_of.begin(), other->any_of.end());
    fact = make_fact(fact->subject, std::move(any_of));
    ++differences;
  }
  return differences <= 1 ? std::optional(merged) : std::nullopt;
}

std::vector<Facts> merged(std::vector<Facts> terms) {
  std::vector<Facts> fewer;
  for (Facts& term : terms) {
    if (auto one = fewer.empty() ? std::nullopt : either(fewer.back(), term)) {
      fewer.back() = std::move(*one);
    } else {
      fewer.push_back(std::move(term));
    }
  }
  return fewer;
}

// The source's name for these clients, or else one that tells the match.
std::string wish_for(Plan& plan, Family family, const Facts& match) {
  for (const ClassName& each : plan.site.class_names) {
    plan.evaluator.spend(each.members.size(), each.place);
    if (each.family != family || each.is_needed || !each.members.holds_for(match)) continue;
    const Facts tests = each.members.tests();
    const auto is_tested = [&](const Fact& fact) { return find_fact(tests, fact->subject); };
    if (std::ranges::all_of(match, is_tested) && !each.members.holds_for({}))
      return bare_name(each.name);
  }
  TomlTable words;
  for (const Fact& test : match) write_test(family, {test->subject, {test->any_of.front()}}, words);
  std::string wish;
  for (const auto& [key, value] : words.entries)
    wish += (key.ends_with("-class") ? "" : key.substr(key.find('.'))) + " " + value + " ";
  return bare_name(wish);
}

// Options files find a class by its name, so those come first in the choice of names.
void add_needed_class(Plan& plan, const ClassName& source) {
  const std::vector<Facts> terms = merged(source.members.terms());
  const auto is_tag = [](const Fact& test) { return test->subject.is_tag(); };
  if (terms.size() != 1 || terms[0].empty() || std::ranges::any_of(terms[0], is_tag) ||
      !source.members.exceptions().empty()) {
    throw Unsupported(fmt::format("the options files do not see the tag {}: it is no single class",
                                  in_quotes(source.name)),
                      "give each way to set it a tag of its own");
  }
  plan.classes.push_back({source.family, terms[0], source.place, source.name});
}

void merge_neighbours(std::deque<PlannedClass>& classes) {
  std::deque<PlannedClass> fewer;
  for (PlannedClass& each : classes) {
    PlannedClass* last = fewer.empty() ? nullptr : &fewer.back();
    const bool is_alike = last != nullptr && last->name.empty() && each.name.empty() &&
                          std::tie(last->family, last->outcome, last->boot) ==
                              std::tie(each.family, each.outcome, each.boot);
    if (auto one = is_alike ? either(last->match, each.match) : std::nullopt) {
      last->match = std::move(*one);
    } else {
      fewer.push_back(std::move(each));
    }
  }
  classes = std::move(fewer);
}

TomlTable table_of(Plan& plan, const PlannedClass& each) {
  TomlTable table;
  table.set("name", toml_string(each.name));
  for (const Fact& test : each.match) write_test(each.family, *test, table);
  const auto is_other = [&](const PlannedSubnet& subnet) {
    return subnet.source->family() != each.family;
  };
  const auto is_option = [](const auto& entry) { return entry.first.kind == Key::Kind::option; };
  const bool acts_on_both = !std::ranges::all_of(each.outcome, is_option) ||
                            (each.boot && (each.boot->profile || each.boot->is_disk));
  if (acts_on_both && std::ranges::any_of(plan.subnets, is_other)) {
    const bool v4 = each.family == Family::v4;
    const Subject in_every_message{option, static_cast<uint16_t>(v4 ? 53 : 1)};
    if (find_fact(each.match, in_every_message) == nullptr)
      table.set(v4 ? "match.option.53" : "match.option6.1",
                v4 ? R"("*"  # DHCPv4 only)" : R"("*"  # DHCPv6 only)");
  }
  write_outcome(plan, each.family, each.outcome, "ignore", table);
  if (each.boot) plan.profiles.apply(*each.boot, each.family, each.name, table);
  return table;
}

// A class's file option beats every profile, also that of a stronger class.
void note_hidden_profiles(Plan& plan, const PlannedClass& weak) {
  if (!weak.boot || weak.boot->file_option.empty()) return;
  for (const PlannedClass& strong : plan.classes) {
    if (&strong == &weak) return;
    if (!strong.boot || !strong.boot->has_files() || strong.family != weak.family) continue;
    if (!both(strong.match, weak.match)) continue;
    plan.site.notes.add(strong.place,
                        fmt::format("a client in both class {} and class {} gets the latter's file",
                                    in_quotes(strong.name), in_quotes(weak.name)),
                        "if there are such clients, give the latter a profile");
  }
}

}  // namespace

std::vector<std::string> classes_for(Plan& plan, Family family, std::vector<Facts> terms) {
  std::vector<std::string> names;
  for (Facts& match : merged(std::move(terms))) {
    const auto found = std::ranges::find_if(plan.classes, [&](const PlannedClass& each) {
      return each.family == family && is_same_class_setting(each.match, match);
    });
    PlannedClass& each = found != plan.classes.end()
                             ? *found
                             : plan.classes.emplace_back(PlannedClass{family, std::move(match)});
    if (each.name.empty()) each.name = plan.class_names.claim(wish_for(plan, family, each.match));
    names.push_back(each.name);
  }
  return names;
}

void add_needed_classes(Plan& plan) {
  for (const ClassName& source : plan.site.class_names) {
    if (!source.is_needed || plan.class_names.claim(source.name) != source.name) continue;
    plan.site.notes.attempt(source.place, [&] { add_needed_class(plan, source); });
  }
}

void write_classes(Plan& plan) {
  merge_neighbours(plan.classes);
  for (PlannedClass& each : plan.classes) {
    if (each.name.empty())
      each.name = plan.class_names.claim(wish_for(plan, each.family, each.match));
    note_hidden_profiles(plan, each);
    plan.draft.classes.push_back(table_of(plan, each));
  }
}

}  // namespace leasehold::importer

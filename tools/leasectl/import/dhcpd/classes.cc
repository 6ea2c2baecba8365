#include "tools/leasectl/import/dhcpd/classes.h"

#include <ranges>

#include "tools/leasectl/import/dhcpd/expression.h"

namespace leasehold::importer::dhcpd {
namespace {

[[noreturn]] void refuse_class(SourceLocation place, const std::string& name) {
  fail(place, "there is no class " + in_quotes(name), "declare it first");
}

struct Match {
  std::optional<MatchCondition> test;  // match if
  std::optional<Operand> operand;      // match, for subclasses
  bool is_lost = false;
};

void read_match(const Statement& statement, Parameters& parameters, const DhcpdOptions& options,
                Notes& notes, Match& into) {
  TokenCursor cursor(statement.arguments());
  if (cursor.take("if")) {
    into.test = parameters.condition_of(statement.place, cursor.rest());
    return;
  }
  const bool spawns = cursor.take("with");
  try {
    const Operand operand = parse_operand(cursor.rest(), options);
    if (!spawns) into.operand = operand;
    if (spawns)
      into.test =
          into.test.value_or(MatchCondition()) && MatchCondition(make_fact(operand.subject));
  } catch (const Unsupported& gap) {
    notes.add(statement.place, "the class has no members, since this is not carried over",
              gap.what());
    into.is_lost = true;
  }
}

void read_rules(const Block& block, const MatchCondition& when, Parameters& parameters,
                Rules& into) {
  for (std::span rest(block); !rest.empty();) {
    if (is_among(rest.front().keyword(), "match spawn")) {
      rest = rest.subspan(1);
    } else {
      parameters.read(rest, when, into);
    }
  }
}

Test test_of(const Statement& subclass, const Operand& operand) {
  const auto data = subclass.words.size() == 3 ? formats::data_of(subclass.words[2]) : std::nullopt;
  if (!data) fail(subclass.place, "the subclass has no value", "give a string, or bytes like 1:2");
  return operand.equal_to(*data);
}

MatchCondition read_members(const Match& match, const std::vector<const Statement*>& subclasses,
                            Parameters& parameters, Notes& notes, Rules& of_subclasses) {
  if (!match.operand && !subclasses.empty())
    throw Unsupported("the class has subclasses but matches on no value", "add a [[class]]");
  if (!match.operand) return match.test.value_or(MatchCondition::never());
  const MatchCondition test = match.test.value_or(MatchCondition());
  Test all;
  for (const Statement* subclass : subclasses) {
    notes.attempt(subclass->place, [&] {
      const Test one = test_of(*subclass, *match.operand);
      if (one.any_of.empty()) return;
      all.subject = one.subject;
      all.any_of.push_back(one.any_of.front());
      read_rules(subclass->block, test && MatchCondition(make_fact(one.subject, one.any_of)),
                 parameters, of_subclasses);
    });
  }
  if (all.any_of.empty()) return MatchCondition::never();
  return test && MatchCondition(make_fact(all.subject, all.any_of));
}

}  // namespace

void DhcpdClasses::declare(const Statement& statement) {
  if (statement.words.size() < 2) fail(statement.place, "the class has no name", "give it one");
  const std::string& name = statement.words[1].text;
  if (statement.keyword() == "subclass") {
    if (!classes_.contains(name)) refuse_class(statement.place, name);
    return classes_[name].subclasses.push_back(&statement);
  }
  if (!classes_.contains(name)) order_.push_back(name);
  classes_[name].declarations.push_back(&statement);
}

// The class that is declared first is the strongest, and a subclass beats its class.
Rules DhcpdClasses::read(Family family, const DhcpdOptions& options, SourceModel& site) {
  Parameters parameters(family, options, site.notes);
  Rules rules;
  for (const std::string& name : order_ | std::views::reverse) {
    Class& each = classes_[name];
    Match match;
    for (const Statement* declaration : each.declarations) {
      for (const Statement& statement : declaration->block) {
        if (is_among(statement.keyword(), "match spawn"))
          read_match(statement, parameters, options, site.notes, match);
      }
    }
    const SourceLocation place = each.declarations.front()->place;
    Rules of_subclasses;
    each.members = MatchCondition::unknown();
    site.notes.attempt(place, [&] {
      if (match.is_lost) return;
      each.members = read_members(match, each.subclasses, parameters, site.notes, of_subclasses);
    });
    for (const Statement* declaration : each.declarations)
      read_rules(declaration->block, each.members, parameters, rules);
    std::ranges::move(of_subclasses, std::back_inserter(rules));
    site.class_names.insert(site.class_names.begin(), {place, family, name, each.members});
  }
  return rules;
}

MatchCondition DhcpdClasses::members_of(SourceLocation place, const std::string& name) const {
  if (!classes_.contains(name)) refuse_class(place, name);
  return classes_.at(name).members;
}

}  // namespace leasehold::importer::dhcpd

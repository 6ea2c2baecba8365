// Finds the kinds of client that get other values than their subnet's, and makes a class of each.

#include <algorithm>
#include <ranges>

#include "tools/leasectl/import/plan.h"

namespace leasehold::importer {
namespace {

using SubnetIndexes = std::vector<const PlannedSubnet*>;

class Kinds {
 public:
  Kinds(Plan& plan, Family family) : plan_(plan), family_(family) {}

  // A class cannot negate. But what a rule excepts can be a class that comes before the rule's own.
  void add_those_of(const Rule& rule) {
    const auto is_hosts = [](const Fact& test) {
      return test->subject.kind == Subject::Kind::host_tag;
    };
    if (std::ranges::any_of(rule.when.tests(), is_hosts)) note_client_tests(plan_, rule, true);
    const std::vector<Facts> exceptions = rule.when.exceptions();
    for (const Facts& term : rule.when.terms()) {
      for (const Facts& exception : exceptions) {
        if (const auto kind = both(term, exception)) add(*kind, rule.place);
      }
      add(term, rule.place);
    }
  }

  std::deque<PlannedClass> found;  // the strongest first

 private:
  void add(Facts match, SourceLocation place) {
    std::erase_if(match, [](const Fact& test) { return test->subject.is_tag(); });
    const auto is_void = [](const Fact& test) { return test->any_of.empty(); };
    if (match.empty() || std::ranges::any_of(match, is_void)) return;
    plan_.evaluator.spend(found.size(), place);
    const auto wider = std::ranges::find_if(
        found, [&](const PlannedClass& each) { return implies(match, each.match); });
    const auto is_same = [&](const PlannedClass& each) {
      return implies(each.match, match) && implies(match, each.match);
    };
    if (std::any_of(wider, found.end(), is_same)) return;
    found.push_back({family_, std::move(match), place});
  }

  Plan& plan_;
  Family family_;
};

std::deque<PlannedClass> kinds_in(Plan& plan, Family family, const SubnetIndexes& subnets) {
  Kinds kinds(plan, family);
  std::set<const Rules*> seen;
  for (const PlannedSubnet* subnet : subnets) {
    for (const Rules* layer : subnet->source->layers | std::views::reverse) {
      if (!seen.insert(layer).second) continue;
      for (const Rule& rule : *layer | std::views::reverse)
        plan.site.notes.attempt(rule.place, [&] { kinds.add_those_of(rule); });
    }
  }
  return std::move(kinds.found);
}

// Settles one class against those that are weaker.
class Settlement {
 public:
  Settlement(Plan& plan, const SubnetIndexes& subnets, PlannedClass& kind,
             const std::deque<PlannedClass>& weaker)
      : plan_(plan), subnets_(subnets), kind_(kind) {
    plan.evaluator.spend(weaker.size(), kind.place);
    for (const PlannedClass& each : weaker) {
      if (implies(kind.match, each.match)) {
        wider_.push_back(&each);
      } else if (both(kind.match, each.match)) {
        rivals_.push_back(&each);
      }
    }
  }

  void settle_values() {
    std::set<Key> keys;
    for (const PlannedSubnet* subnet : subnets_) {
      wanted_.push_back(plan_.evaluator.outcome(kind_.family, subnet->source->layers, in(*subnet)));
      for (const auto& entry : wanted_.back()) keys.insert(entry.first);
      for (const auto& entry : subnet->outcome) keys.insert(entry.first);
    }
    for (const PlannedClass* each : wider_) {
      for (const auto& entry : each->outcome) keys.insert(entry.first);
    }
    for (const Key& key : keys) settle(key);
  }

  void settle_boot() {
    const auto wider =
        std::ranges::find_if(wider_, [](auto* each) { return each->boot.has_value(); });
    std::vector<BootTable> tables;
    std::vector<BootChoice> choices;
    bool is_needed = false;
    for (size_t i = 0; i < subnets_.size(); ++i) {
      const PlannedSubnet& subnet = *subnets_[i];
      tables.push_back(plan_.trials.table(kind_.family, subnet.source->layers, in(subnet)));
      choices.push_back(choice_within(tables[i], subnet.boot));
      is_needed |=
          !tables[i].is_served_by(wider != wider_.end() ? (*wider)->boot_tables[i] : subnet.boot);
    }
    if (!is_needed) return;
    if (std::ranges::count(choices, choices.front()) != std::ssize(choices))
      return note_by_subnet(kind_.place, "the boot file or its server");
    kind_.boot = choices.front();
    kind_.boot_tables = std::move(tables);
  }

 private:
  Facts in(const PlannedSubnet& subnet) const { return joined(kind_.match, subnet.source->tags); }

  // What the clients get without this class.
  const RuleValue* given(const Key& key, const PlannedSubnet& subnet) const {
    for (const PlannedClass* each : wider_) {
      if (const RuleValue* value = find_value(each->outcome, key)) return value;
    }
    return find_value(subnet.outcome, key);
  }

  void settle(const Key& key) {
    const auto has_key = [&](const PlannedClass* each) { return each->outcome.contains(key); };
    const bool is_contested = std::ranges::any_of(rivals_, has_key);
    const RuleValue* first = find_value(wanted_.front(), key);
    const RuleValue* needed = nullptr;
    bool is_wrong = false;
    bool is_same_everywhere = first != nullptr;
    for (size_t i = 0; i < subnets_.size(); ++i) {
      const RuleValue* wanted = find_value(wanted_[i], key);
      const RuleValue* got = given(key, *subnets_[i]);
      is_same_everywhere = is_same_everywhere && wanted != nullptr && *wanted == *first;
      if (wanted == nullptr) {
        if (got != nullptr) note_surplus(key, *got);
      } else if (got == nullptr || *got != *wanted) {
        needed = wanted;
        is_wrong = true;
      } else if (is_contested && got->rule != wanted->rule && !is_wrong) {
        needed = wanted;
      }
    }
    if (needed != nullptr && is_same_everywhere) {
      kind_.outcome.emplace(key, *needed);
    } else if (is_wrong) {
      note_by_subnet(needed->rule->place, describe(kind_.family, key));
    }
  }

  void note_surplus(const Key& key, const RuleValue& value) {
    plan_.site.notes.add(value.rule->place,
                         describe(kind_.family, key) +
                             " also reaches clients that were excepted, since a class cannot take "
                             "a value back",
                         "if it harms them, move it to a [[class]] of those that need it");
  }

  void note_by_subnet(SourceLocation place, const std::string& what) {
    plan_.site.notes.add(place,
                         what +
                             " depends on both the client and its subnet, and is left out: a "
                             "class holds in every subnet",
                         "write a [[class]] if one value will do, or set it for each [[host]]");
  }

  Plan& plan_;
  const SubnetIndexes& subnets_;
  PlannedClass& kind_;
  std::vector<const PlannedClass*> wider_;   // that its clients are in too, the strongest first
  std::vector<const PlannedClass*> rivals_;  // that some of them may be in
  std::vector<Outcome> wanted_;              // in each subnet
};

bool has_effect(const PlannedClass& kind) { return !kind.outcome.empty() || kind.boot; }

// A wider class that comes first hides what a narrower one sets. If the narrower wants another
// value, it has to go before it.
void place_among(PlannedClass kind, std::deque<PlannedClass>& placed) {
  auto place = placed.end();
  for (auto at = placed.end(); at != placed.begin();) {
    if (!implies(kind.match, (--at)->match)) continue;
    std::erase_if(kind.outcome, [&](const auto& entry) {
      const RuleValue* value = find_value(at->outcome, entry.first);
      if (value != nullptr && *value != entry.second) place = at;
      return value != nullptr && *value == entry.second;
    });
    if (!kind.boot || !at->boot) continue;
    if (kind.boot_tables.front().is_served_by(at->boot_tables.front())) {
      kind.boot.reset();
    } else {
      place = at;
    }
  }
  if (has_effect(kind)) placed.insert(place, std::move(kind));
}

void plan_family(Plan& plan, Family family) {
  SubnetIndexes subnets;
  for (const PlannedSubnet& subnet : plan.subnets) {
    if (subnet.source->family() == family && !subnet.source->is_idle) subnets.push_back(&subnet);
  }
  std::deque<PlannedClass> kinds = kinds_in(plan, family, subnets);
  std::deque<PlannedClass> settled;
  for (PlannedClass& kind : kinds | std::views::reverse) {
    Settlement settlement(plan, subnets, kind, settled);
    settlement.settle_values();
    settlement.settle_boot();
    if (has_effect(kind)) settled.push_front(std::move(kind));
  }
  std::deque<PlannedClass> placed;
  for (PlannedClass& kind : settled) place_among(std::move(kind), placed);
  std::ranges::move(placed, std::back_inserter(plan.classes));
}

}  // namespace

void plan_classes(Plan& plan) {
  plan_family(plan, Family::v4);
  plan_family(plan, Family::v6);
}

}  // namespace leasehold::importer

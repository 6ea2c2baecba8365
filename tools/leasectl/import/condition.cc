#include "tools/leasectl/import/condition.h"

#include <algorithm>

#include "tools/leasectl/import/notes.h"

namespace leasehold::importer {
namespace {

constexpr size_t max_size = 2000;
constexpr size_t max_terms = 256;

[[noreturn]] void refuse_size() {
  throw Unsupported("the condition is too large, so what depends on it is not carried over",
                    "write a [[class]] for each kind of client");
}

bool is_covered(const MatchPattern& pattern, const Test& by) {
  return std::ranges::any_of(by.any_of,
                             [&](const MatchPattern& each) { return each.covers(pattern); });
}

std::vector<MatchPattern> overlap(const Test& a, const Test& b) {
  std::vector<MatchPattern> shared;
  for (const MatchPattern& pattern : a.any_of) {
    if (is_covered(pattern, b)) shared.push_back(pattern);
  }
  for (const MatchPattern& pattern : b.any_of) {
    if (is_covered(pattern, a) && std::ranges::count(shared, pattern) == 0)
      shared.push_back(pattern);
  }
  return shared;
}

void add_term(std::vector<Facts>& terms, Facts term) {
  const auto is_same = [&](const Facts& each) {
    return implies(each, term) && implies(term, each);
  };
  if (std::ranges::any_of(terms, is_same)) return;
  if (terms.size() == max_terms) refuse_size();
  terms.push_back(std::move(term));
}

std::vector<Facts> product(const std::vector<Facts>& left, const std::vector<Facts>& right) {
  std::vector<Facts> terms;
  for (const Facts& a : left) {
    for (const Facts& b : right) {
      if (auto term = both(a, b)) add_term(terms, std::move(*term));
    }
  }
  return terms;
}

}  // namespace

bool MatchPattern::covers(const MatchPattern& other) const {
  return is_prefix ? other.bytes.starts_with(bytes) : *this == other;
}

Fact make_fact(Subject subject, std::vector<MatchPattern> any_of) {
  return std::make_shared<const Test>(Test{std::move(subject), std::move(any_of)});
}

Fact known_host() { return make_fact({.kind = Subject::Kind::host_tag, .tag = "known"}); }
Fact ipxe() { return make_fact({Subject::Kind::user_class}, {{"iPXE"}}); }

const Test* find_fact(const Facts& facts, const Subject& subject) {
  const auto found = std::ranges::find(facts, subject, &Test::subject);
  return found == facts.end() ? nullptr : found->get();
}

bool implies(const Facts& facts, const Test& test) {
  const Test* fact = find_fact(facts, test.subject);
  if (fact == nullptr) return false;
  return fact == &test || std::ranges::all_of(fact->any_of, [&](const MatchPattern& pattern) {
           return is_covered(pattern, test);
         });
}

bool implies(const Facts& facts, const Facts& others) {
  return std::ranges::all_of(others, [&](const Fact& other) { return implies(facts, *other); });
}

std::optional<Facts> both(Facts facts, const Facts& others) {
  for (const Fact& other : others) {
    const auto same = std::ranges::find(facts, other->subject, &Test::subject);
    if (same == facts.end()) {
      facts.push_back(other);
    } else if (*same != other) {
      *same = make_fact(other->subject, overlap(**same, *other));
      if ((*same)->any_of.empty()) return std::nullopt;
    }
  }
  return facts;
}

struct MatchCondition::Node {
  Kind kind;
  Fact test;
  std::vector<MatchCondition> parts;
  size_t size = 1;
  bool has_unknown = false;
};

MatchCondition::MatchCondition(Fact fact)
    : node_(std::make_shared<const Node>(Node{Kind::test, std::move(fact)})) {}

MatchCondition::MatchCondition(Kind kind, std::vector<MatchCondition> parts) {
  Node node{.kind = kind, .parts = std::move(parts), .has_unknown = kind == Kind::unknown};
  for (const MatchCondition& part : node.parts) {
    node.size += part.size();
    node.has_unknown |= part.has_unknown();
  }
  if (node.size > max_size) refuse_size();
  node_ = std::make_shared<const Node>(std::move(node));
}

MatchCondition MatchCondition::never() { return {Kind::any, {}}; }
MatchCondition MatchCondition::unknown() { return {Kind::unknown, {}}; }

MatchCondition operator&&(const MatchCondition& a, const MatchCondition& b) {
  if (a.is_always() || b.is_always()) return a.is_always() ? b : a;
  return {MatchCondition::Kind::all, {a, b}};
}

MatchCondition operator||(const MatchCondition& a, const MatchCondition& b) {
  if (a.is_always() || b.is_always()) return {};
  return {MatchCondition::Kind::any, {a, b}};
}

MatchCondition MatchCondition::operator!() const {
  if (is_always()) return never();
  if (node_->kind == Kind::negation) return node_->parts.front();
  return {Kind::negation, {*this}};
}

bool MatchCondition::has_unknown() const { return node_ != nullptr && node_->has_unknown; }
size_t MatchCondition::size() const { return node_ != nullptr ? node_->size : 1; }

bool MatchCondition::holds_for(const Facts& facts) const {
  if (is_always()) return true;
  const auto holds = [&](const MatchCondition& part) { return part.holds_for(facts); };
  switch (node_->kind) {
    case Kind::test: return implies(facts, *node_->test);
    case Kind::all: return std::ranges::all_of(node_->parts, holds);
    case Kind::any: return std::ranges::any_of(node_->parts, holds);
    case Kind::negation: return !holds(node_->parts.front());
    case Kind::unknown: break;
  }
  return false;
}

Facts MatchCondition::tests() const {
  if (is_always()) return {};
  if (node_->kind == Kind::test) return {node_->test};
  Facts tests;
  for (const MatchCondition& part : node_->parts) {
    const Facts inner = part.tests();
    tests.insert(tests.end(), inner.begin(), inner.end());
  }
  return tests;
}

std::vector<Facts> MatchCondition::terms(bool is_negated) const {
  const std::vector<Facts> everybody(1);
  const std::vector<Facts> nobody;
  if (is_always()) return is_negated ? nobody : everybody;
  const Kind kind = node_->kind;
  if (kind == Kind::test) return is_negated ? everybody : std::vector<Facts>(1, {node_->test});
  if (kind == Kind::unknown) return is_negated ? everybody : nobody;
  if (kind == Kind::negation) return node_->parts.front().terms(!is_negated);
  const bool needs_all = (kind == Kind::all) != is_negated;
  std::vector<Facts> terms = needs_all ? everybody : nobody;
  for (const MatchCondition& part : node_->parts) {
    if (needs_all) {
      terms = product(terms, part.terms(is_negated));
    } else {
      for (Facts& term : part.terms(is_negated)) add_term(terms, std::move(term));
    }
  }
  return terms;
}

std::vector<Facts> MatchCondition::exceptions() const {
  if (is_always()) return {};
  if (node_->kind == Kind::negation) return node_->parts.front().terms();
  std::vector<Facts> all;
  for (const MatchCondition& part : node_->parts) {
    for (Facts& term : part.exceptions()) all.push_back(std::move(term));
  }
  return all;
}

}  // namespace leasehold::importer

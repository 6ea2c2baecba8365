#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/address.h"

// What the three servers can ask about a client, as far as a class, a host or a subnet can tell.

namespace leasehold::importer {

struct Subject {
  enum class Kind : uint8_t {
    mac,
    vendor_class,
    user_class,
    architecture,
    circuit_id,
    remote_id,
    option,
    host_tag,
    range_tag,
  };

  Kind kind = Kind::option;
  uint16_t code = 0;  // of an option
  std::string tag;

  static Subject of_option(Family family, uint16_t code);
  bool is_tag() const { return kind == Kind::host_tag || kind == Kind::range_tag; }
  auto operator<=>(const Subject&) const = default;
};

struct MatchPattern {
  std::string bytes;
  bool is_prefix = false;

  bool covers(const MatchPattern& other) const;
  bool operator==(const MatchPattern&) const = default;
};

struct Test {
  Subject subject;
  std::vector<MatchPattern> any_of;
};

using Fact = std::shared_ptr<const Test>;
// A kind of client: all that is true of it. Each has another subject.
using Facts = std::vector<Fact>;

Fact make_fact(Subject subject, std::vector<MatchPattern> any_of = {{"", true}});
Fact known_host();
Fact ipxe();

const Test* find_fact(const Facts& facts, const Subject& subject);
bool implies(const Facts& facts, const Test& test);
bool implies(const Facts& facts, const Facts& others);
// Nothing if no client can be of both kinds.
std::optional<Facts> both(Facts facts, const Facts& others);

// Those that build one throw Unsupported if it grows too large.
class MatchCondition {
 public:
  MatchCondition() = default;  // always holds
  explicit MatchCondition(Fact fact);
  static MatchCondition never();
  // Stands for a test that has no counterpart. It never holds.
  static MatchCondition unknown();

  friend MatchCondition operator&&(const MatchCondition& a, const MatchCondition& b);
  friend MatchCondition operator||(const MatchCondition& a, const MatchCondition& b);
  MatchCondition operator!() const;

  bool holds_for(const Facts& facts) const;
  bool is_always() const { return node_ == nullptr; }
  bool has_unknown() const;
  size_t size() const;
  Facts tests() const;
  // The kinds of client that it holds for, if what it negates is left aside.
  std::vector<Facts> terms() const { return terms(false); }
  // The kinds of client that it negates.
  std::vector<Facts> exceptions() const;

 private:
  enum class Kind : uint8_t { test, unknown, all, any, negation };
  struct Node;

  MatchCondition(Kind kind, std::vector<MatchCondition> parts);
  std::vector<Facts> terms(bool is_negated) const;

  std::shared_ptr<const Node> node_;
};

// The part of a client's message that an expression of dhcpd or Kea looks at.
struct Operand {
  Subject subject;
  size_t header = 0;  // bytes that the peer counts before those that a class sees
  size_t offset = 0;
  std::optional<size_t> length;

  static Operand of_option(Family family, uint16_t code);
  // These throw Unsupported.
  Test equal_to(std::string bytes) const;
  Operand substring(size_t start, std::optional<size_t> size) const;
};

}  // namespace leasehold::importer

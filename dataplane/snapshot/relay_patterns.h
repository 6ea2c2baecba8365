#pragma once

#include "dataplane/snapshot/client_class.h"
#include "dataplane/wire/dhcp4.h"

namespace leasehold {

// What a relay adds to a request, in the order of RelayPatterns::fields. Empty for none.
using RelayValues = std::array<Bytes, 4>;

// All that the classes can tell of such values.
using RelaySummary = std::array<uint8_t, 12>;

// A unicast renewal passes no relay (RFC 2131 §4.3.2), yet its client stays in the classes that
// look at what the relay added. A slot has no room for those values. But which patterns a value
// fits follows from the longest that it begins with, so the slot keeps that pattern's number.
class RelayPatterns {
 public:
  static constexpr std::array<Field, 4> fields{
      {{Field::Kind::circuit_id},
       {Field::Kind::remote_id},
       {Field::Kind::relay},
       {Field::Kind::option4, option4::relay_information}}};
  static constexpr size_t max_patterns = 500'000;

  RelayPatterns() = default;
  // The summaries that `previous` made stay current if it has the same patterns.
  RelayPatterns(std::span<const ClientClass> classes, const RelayPatterns* previous);

  bool empty() const { return is_empty_; }

  RelaySummary summarise(const RelayValues& values) const;
  // False for one of all zeros, too.
  bool is_current(const RelaySummary& summary) const;
  // A value that fits just the patterns that the summarised one did.
  std::optional<Bytes> stand_in(const RelaySummary& summary, Field field) const;

 private:
  struct Pattern {
    std::string bytes;
    std::string longer;  // begins with it, and with no longer pattern

    bool operator==(const Pattern&) const = default;
  };
  using Patterns = std::vector<Pattern>;  // sorted

  static uint32_t number_of(const Patterns& patterns, std::string_view value);

  std::array<Patterns, fields.size()> patterns_;
  uint16_t generation_ = 1;
  bool is_empty_ = true;
};

}  // namespace leasehold

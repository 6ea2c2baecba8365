#pragma once

#include "dataplane/protocol/request.h"
#include "dataplane/snapshot/tagged_options.h"

namespace leasehold {

struct RuleMatch {
  // What the rule's tags single out.
  enum class Rank : uint8_t { client, subnet, everybody };

  const TaggedRule* rule;
  Rank rank;
};

// The rules of [dnsmasq] that hold for one reply, the strongest first: by rank, and then, as in
// dnsmasq, the later line before the earlier.
class RuleMatches {
 public:
  static constexpr size_t capacity = 64;

  // The request must have tagged options.
  RuleMatches(const Request& request, const Subnet& subnet);

  // Whether more hold than there is room for, in any subnet that it may get its address from.
  static bool overflow(const Request& request);

  const RuleMatch* begin() const { return matches_.data(); }
  const RuleMatch* end() const { return begin() + count_; }

 private:
  void add(RuleMatch match);

  size_t count_ = 0;
  bool has_overflowed_ = false;
  std::array<RuleMatch, capacity> matches_;
};

}  // namespace leasehold

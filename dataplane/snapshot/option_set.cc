#include "dataplane/snapshot/option_set.h"

#include <algorithm>
#include <utility>

#include "dataplane/snapshot/hash.h"
#include "dataplane/wire/simd.h"

namespace leasehold {

OptionSet::OptionSet(std::span<const Option> options) {
  for (const Option& option : options) {
    if (find(option.code) != nullptr) continue;
    if (values_.empty()) values_.resize(vector_size);
    layout_ = mix(layout_ + (uint64_t{option.value.size()} << 32 | uint64_t{option.code} << 16 |
                             (option.always ? 4 : 0) | (option.withheld ? 2 : 0) | 1)) &
              ~all_literal;
    codes_.insert(option.code);
    has_always_ |= option.always;
    entries_.push_back({static_cast<uint32_t>(values_.size()),
                        static_cast<uint16_t>(option.value.size()), option.code, option.always,
                        option.withheld});
    values_.insert(values_.end(), option.value.begin(), option.value.end());
  }
}

void OptionSet::make_common_values_literal(std::span<OptionSet* const> sets) {
  const OptionSet& first = *sets.front();
  uint64_t layout = first.layout_;
  uint64_t literal = 0;
  for (size_t number = 0; number < std::min<size_t>(first.entries_.size(), 64); ++number) {
    const Entry& entry = first.entries_[number];
    const Bytes value = first.value(entry);
    const auto agrees = [&](const OptionSet* set) { return equal(set->value(entry), value); };
    if (!std::ranges::all_of(sets, agrees)) continue;
    literal |= uint64_t{1} << number;
    layout = mix(layout + number + 1) & ~all_literal;
  }
  if (literal != 0 && std::cmp_equal(std::popcount(literal), first.entries_.size()))
    layout |= all_literal;
  for (OptionSet* set : sets) {
    set->layout_ = layout;
    set->literal_ = literal;
  }
}

}  // namespace leasehold

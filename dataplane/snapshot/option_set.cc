#include "dataplane/snapshot/option_set.h"

#include <algorithm>
#include <map>

#include "dataplane/snapshot/boot_profile.h"
#include "dataplane/snapshot/hash.h"
#include "dataplane/snapshot/routers.h"
#include "dataplane/wire/simd.h"

namespace leasehold {

OptionSet::OptionSet(std::span<const Option> options) {
  if (options.empty()) return;
  Buffer values(vector_size);
  for (const Option& option : options) {
    if (find(option.code) != nullptr) continue;
    const bool lacks_default = lacks_default_route(option.code, option.value);
    layout_ =
        mix(layout_ + (uint64_t{option.value.size()} << 32 | uint64_t{option.code} << 16 |
                       uint64_t{scheme_of(text_of(option.value))} << 3 | (lacks_default ? 256 : 0) |
                       (option.always ? 4 : 0) | (option.withheld ? 2 : 0) | 1));
    if (option.has_placeholders) note_placeholders(text_of(option.value));
    codes_.insert(option.code);
    has_always_ |= option.always;
    entries_.push_back({static_cast<uint32_t>(values.size()),
                        static_cast<uint16_t>(option.value.size()), option.code, option.always,
                        option.withheld, option.has_placeholders, lacks_default});
    values.insert(values.end(), option.value.begin(), option.value.end());
  }
  values_ = std::make_shared<const Buffer>(std::move(values));
  hole_values_ = values_->data() + vector_size;
}

void OptionSet::note_placeholders(std::string_view text) {
  while (!text.empty()) {
    const TextPiece piece = take_piece(text);
    layout_ = mix(layout_ + (piece.text.size() << 8 | static_cast<size_t>(piece.then)));
  }
}

size_t OptionSet::hole_offset(const Entry& entry) const {
  size_t offset = 0;
  for (const Entry& earlier : std::span(entries_.data(), &entry))
    offset += is_literal(earlier) ? 0 : earlier.size;
  return offset;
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
    layout = mix(layout + number + 1);
  }
  const auto packed = std::make_shared<Buffer>(vector_size);
  std::map<std::string, size_t> offset_of;  // sets with the same values share them
  std::vector<size_t> offsets;
  for (OptionSet* set : sets) {
    set->layout_ = layout;
    set->literal_ = literal;
    std::string values;
    for (const Entry& entry : set->entries_) {
      if (!set->is_literal(entry)) values += text_of(set->value(entry));
    }
    const auto [found, is_new] = offset_of.try_emplace(std::move(values), packed->size());
    if (is_new) std::ranges::copy(found->first, std::back_inserter(*packed));
    offsets.push_back(found->second);
  }
  for (size_t number = 0; number < sets.size(); ++number) {
    sets[number]->packed_ = packed;
    sets[number]->hole_values_ = packed->data() + offsets[number];
  }
}

}  // namespace leasehold

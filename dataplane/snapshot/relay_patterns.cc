#include "dataplane/snapshot/relay_patterns.h"

#include <set>

namespace leasehold {
namespace {

// A summary is the generation, and a number for each field: 0 if the value fits no pattern, and
// two for each pattern, of which the second is for a value that goes on behind it.
constexpr unsigned generation_bits = 16, number_bits = 20;
static_assert(generation_bits + number_bits * RelayPatterns::fields.size() ==
                  8 * sizeof(RelaySummary) &&
              2 * RelayPatterns::max_patterns < 1U << number_bits);

Uint128 bits_of(const RelaySummary& summary) {
  Uint128 bits = 0;
  std::memcpy(&bits, summary.data(), summary.size());
  return bits;
}

size_t place_of(Field field) {
  return std::ranges::find(RelayPatterns::fields, field) - RelayPatterns::fields.begin();
}

}  // namespace

RelayPatterns::RelayPatterns(std::span<const ClientClass> classes, const RelayPatterns* previous) {
  std::array<std::set<std::string_view>, fields.size()> distinct;
  for (const ClientClass& each : classes) {
    for (const Condition& condition : each.all_of) {
      const size_t place = place_of(condition.field);
      if (place == fields.size()) continue;
      is_empty_ = false;
      for (const auto& pattern : condition.any_of) distinct[place].insert(pattern.bytes);
    }
  }
  for (size_t place = 0; place < fields.size(); ++place) {
    for (const std::string_view bytes : distinct[place]) {
      std::string longer = std::string(bytes) + '\0';
      while (distinct[place].contains(longer) && longer.back() != '\xff') ++longer.back();
      patterns_[place].push_back({std::string(bytes), std::move(longer)});
    }
  }
  if (previous == nullptr) return;
  generation_ = previous->generation_;
  if (patterns_ != previous->patterns_) generation_ = generation_ % UINT16_MAX + 1;
}

// The longest pattern that the value begins with is a prefix of the last that does not sort after
// it.
uint32_t RelayPatterns::number_of(const Patterns& patterns, std::string_view value) {
  if (value.empty()) return 0;
  for (std::string_view start = value;;) {
    const auto next = std::ranges::upper_bound(patterns, start, {}, &Pattern::bytes);
    if (next == patterns.begin()) return 0;
    const std::string_view pattern = std::prev(next)->bytes;
    if (start.starts_with(pattern))
      return static_cast<uint32_t>(2 * (next - patterns.begin()) - (value == pattern ? 1 : 0));
    start = {start.begin(), std::ranges::mismatch(start, pattern).in1};
  }
}

RelaySummary RelayPatterns::summarise(const RelayValues& values) const {
  Uint128 bits = generation_;
  for (size_t place = 0; place < fields.size(); ++place) {
    bits |= Uint128{number_of(patterns_[place], text_of(values[place]))}
            << (generation_bits + number_bits * place);
  }
  return load<RelaySummary>(reinterpret_cast<const uint8_t*>(&bits));
}

bool RelayPatterns::is_current(const RelaySummary& summary) const {
  return load<uint16_t>(summary.data()) == generation_;
}

std::optional<Bytes> RelayPatterns::stand_in(const RelaySummary& summary, Field field) const {
  const size_t place = place_of(field);
  if (place == fields.size()) return std::nullopt;
  const size_t number =
      static_cast<size_t>(bits_of(summary) >> (generation_bits + number_bits * place)) %
      (1U << number_bits);
  if (number == 0 || number > 2 * patterns_[place].size()) return std::nullopt;
  const Pattern& pattern = patterns_[place][(number - 1) / 2];
  return bytes_of(number % 2 == 1 ? pattern.bytes : pattern.longer);
}

}  // namespace leasehold

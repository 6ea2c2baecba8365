#include "control/cluster/claim_keys.h"

#include <fmt/core.h>

#include "base/ranges.h"
#include "base/text.h"
#include "control/cluster/log_entry.h"

namespace leasehold::cluster {
namespace {

constexpr size_t max_claim_bytes = 1 << 20;
constexpr size_t max_reasons = 10;

}  // namespace

// Neighbours share a key, and so compress well.
size_t shard_of(Address address) {
  uint8_t shard = 0;
  for (auto rest = address.bits() >> 8; rest != 0; rest >>= 8) shard ^= static_cast<uint8_t>(rest);
  return shard;
}

std::string claim_value(std::span<const Range> ranges) {
  std::string lines;
  for (const Range range : ranges) lines += to_string(range) + '\n';
  std::string value = compressed(lines);
  return value.size() <= max_claim_bytes ? std::move(value) : "";
}

std::vector<Range> ranges_in(const KeyValue& claim) {
  const std::string key = to_printable(bytes_of(claim.key));
  std::string lines;
  try {
    lines = decompressed(claim.value);
  } catch (const BadLogEntry& failure) {
    throw Error(fmt::format("etcd: cannot read {}: {}", key, failure.what()));
  }
  std::vector<Range> ranges;
  for (const std::string_view line : split(lines, "\n")) {
    const std::optional<Range> range = Range::parse(line);
    if (!range) throw Error(fmt::format("etcd: {} is not a list of ranges", key));
    ranges.push_back(*range);
  }
  return ranges;
}

void find_pool_clashes(std::span<const Range> wanted, std::span<const Range> theirs,
                       std::string_view cluster, std::vector<std::string>& reasons) {
  for (const Range range : theirs) {
    const Range* ours = first_overlap(wanted, range);
    if (ours == nullptr || reasons.size() == max_reasons) continue;
    reasons.push_back(fmt::format(
        "pool {} overlaps {}, which cluster {} has on this etcd; choose other addresses, or remove "
        "them there and let their leases end",
        to_string(*ours), to_string(range), cluster));
  }
}

}  // namespace leasehold::cluster

#include "control/server/versions/mass_change.h"

#include <fmt/format.h>

#include "base/ranges.h"
#include "control/server/change_rejected.h"

namespace leasehold::server {
namespace {

Share share_gone(std::string_view noun, const std::vector<Range>& before,
                 std::vector<Range> after) {
  after = merged(std::move(after));
  const auto is_gone = [&](Range range) {
    const auto next = std::ranges::lower_bound(after, range.first, {}, &Range::last);
    return next == after.end() || range.last < next->first;
  };
  return {"remove", noun, static_cast<size_t>(std::ranges::count_if(before, is_gone)),
          before.size(), many_subnets};
}

std::vector<Range> subnet_ranges(const config::Config& config) {
  std::vector<Range> ranges;
  ranges.reserve(config.subnets.size());
  for (const config::SubnetConfig& subnet : config.subnets) ranges.push_back(subnet.cidr.range());
  return ranges;
}

std::vector<Range> pool_ranges(const config::Config& config) {
  std::vector<Range> ranges;
  for (const config::SubnetConfig& subnet : config.subnets) {
    for (const config::PoolConfig& pool : subnet.pools) ranges.push_back(pool.range);
  }
  return ranges;
}

}  // namespace

std::vector<Share> removed_ranges(const config::Config& before, const config::Config& after) {
  return {share_gone("subnets", subnet_ranges(before), subnet_ranges(after)),
          share_gone("pools", pool_ranges(before), pool_ranges(after))};
}

Share removed_file_hosts(const HostIndex& before, const HostIndex& after) {
  Share share{.verb = "remove", .noun = "hosts in the file", .many = many_hosts};
  before.for_each([&](const Host& host) {
    if (host.line == 0) return;
    ++share.all;
    if (after.by_name(host.name) == nullptr) ++share.hit;
  });
  return share;
}

void require_confirmation(std::span<const Share> shares, const ChangeTerms& terms,
                          std::vector<std::string>& warnings) {
  std::vector<std::string> parts;
  for (const Share& share : shares) {
    if (share.is_most_of_many())
      parts.push_back(fmt::format("{} of the {} {}", share.hit, share.all, share.noun));
  }
  if (parts.empty() || terms.is_confirmed) return;
  std::string reason = fmt::format(
      "this would {} {}; if that is meant, give leasectl --confirm, or the API confirm=true",
      shares.front().verb, fmt::join(parts, " and "));
  if (!terms.is_dry_run) throw ChangeRejected({std::move(reason)});
  warnings.push_back(std::move(reason));
}

}  // namespace leasehold::server

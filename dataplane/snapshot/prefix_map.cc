#include "dataplane/snapshot/prefix_map.h"

#include <bit>
#include <map>

namespace leasehold {

PrefixMap::PrefixMap(std::span<const Entry> entries) {
  std::map<std::pair<Family, unsigned>, std::vector<Entry>> by_size;
  for (const Entry& entry : entries) {
    by_size[{entry.prefix.address.family(), entry.prefix.host_bits()}].push_back(entry);
  }
  for (const auto& [size, members] : by_size) {
    const Range range = members.front().prefix.range();
    const size_t cell_count = std::bit_ceil(4 * members.size());
    Level level{~(range.last.bits() - range.first.bits()), 64U - std::countr_zero(cell_count),
                std::vector<Cell>(cell_count)};
    for (const Entry& member : members) {
      const Address network = member.prefix.range().first;
      level.cells[level.position(network)] = {network, member.subnet};
    }
    levels_[static_cast<size_t>(size.first)].push_back(std::move(level));
  }
}

}  // namespace leasehold

#include "dataplane/leases/pool_state.h"

#include <bit>
#include <map>

namespace leasehold {

PoolCursor::PoolCursor(const Pool& pool, uint64_t seed)
    : first_(pool.first_of_share()),
      size_(pool.size()),
      mask_(std::bit_ceil(size_) - 1),
      key_(pool.kind() == Kind::address6 ? mix(seed ^ condense(first_)) | 1 : 0),
      step_bits_(std::min(pool.step_bits() + (pool.share == PairShare::all ? 0 : 1), 127U)),
      prefix_length_(pool.delegated_length) {}

// Each step is one to one on the masked bits, so a round visits every offset once.
uint64_t PoolCursor::shuffled(uint64_t position) const {
  const unsigned shift = static_cast<unsigned>(std::bit_width(mask_)) / 2 + 1;
  for (const int turn : {0, 21, 42}) {
    const uint64_t round_key = std::rotl(key_, turn);
    position = ((position + (round_key >> 1)) * (round_key | 1)) & mask_;
    position ^= position >> shift;
  }
  return position;
}

std::optional<Prefix> PoolCursor::peek() {
  while (left_ != 0) {
    const uint64_t offset = offset_at(position_);
    if (offset < size_) return Prefix{address_at(offset), prefix_length_};
    const uint64_t beyond = key_ != 0 ? 1 : std::min(left_, mask_ + 1 - offset);
    position_ += beyond;
    left_ -= beyond;
  }
  return std::nullopt;
}

PoolStates::PoolStates(std::shared_ptr<const Topology> topology, const PoolStates* previous,
                       uint64_t seed)
    : topology_(std::move(topology)), states_(topology_->pool_count) {
  using Key = std::tuple<Range, uint8_t, PairShare, unsigned>;
  const auto for_each_pool = [](const Topology& of, auto visit) {
    for (const Subnet& subnet : of.subnets) {
      for (const Pool& pool : subnet.pools) {
        visit(pool, Key{pool.range, pool.delegated_length, pool.share, subnet.link->owner});
      }
    }
  };

  std::map<Key, std::shared_ptr<PoolState>> old;
  if (previous != nullptr) {
    for_each_pool(*previous->topology_, [&](const Pool& pool, const Key& key) {
      old[key] = previous->states_[pool.index];
    });
  }
  for_each_pool(*topology_, [&](const Pool& pool, const Key& key) {
    auto kept = old.extract(key);
    states_[pool.index] = kept ? kept.mapped() : std::make_shared<PoolState>(pool, seed);
  });
  for (auto& [key, state] : old) closed_.push_back({std::move(state), std::get<unsigned>(key)});
}

}  // namespace leasehold

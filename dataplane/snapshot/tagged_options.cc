#include "dataplane/snapshot/tagged_options.h"

#include <map>

namespace leasehold {

TagId TaggedRule::key() const {
  using namespace own_tag;
  for (const TagId tag : needs) {
    if (tag != known && tag != dhcpv6 && tag != ipxe && tag != ipxe6) return tag;
  }
  return 0;
}

TaggedOptions TaggedOptions::changed(std::span<const RulePointer> removed,
                                     std::span<const RulePointer> added) const {
  std::map<size_t, Shard> edited;
  const auto shard_for = [&](TagId key) -> Shard& {
    const auto [found, is_new] = edited.try_emplace(key % shard_count);
    if (const auto& old = shards_[found->first]; is_new && old) found->second = *old;
    return found->second;
  };
  std::vector<const TaggedRule*> gone;
  for (const RulePointer& rule : removed) {
    shard_for(rule->key());
    gone.push_back(rule.get());
  }
  std::ranges::sort(gone);
  for (const RulePointer& rule : added) shard_for(rule->key()).push_back({rule->key(), rule});

  TaggedOptions next = *this;
  for (const RulePointer& rule : added) {
    if (rule->family == Family::v4) next.routers_.add(rule->options);
  }
  for (const RulePointer& rule : removed) {
    if (rule->family == Family::v4) next.routers_.remove(rule->options);
  }
  for (auto& [number, shard] : edited) {
    std::erase_if(shard, [&](const Entry& entry) {
      return std::ranges::binary_search(gone, entry.rule.get());
    });
    std::ranges::sort(shard, {}, &Entry::key);
    next.shards_[number] = std::make_shared<const Shard>(std::move(shard));
  }
  return next;
}

}  // namespace leasehold

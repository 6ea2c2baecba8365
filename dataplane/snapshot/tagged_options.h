#pragma once

#include <algorithm>
#include <memory>

#include "dataplane/snapshot/hash.h"
#include "dataplane/snapshot/routers.h"

namespace leasehold {

// The tags that the server sets by itself.
namespace own_tag {
inline const TagId known = tag_id("known"), dhcpv6 = tag_id("dhcpv6"), ipxe = tag_id("ipxe"),
                   ipxe6 = tag_id("ipxe6");
}  // namespace own_tag

// Lines of an options file of [dnsmasq] that have the same tags and family.
struct TaggedRule {
  // dnsmasq's code for siaddr. No option can have it.
  static constexpr uint16_t next_server = 255;

  Family family = Family::v4;
  std::vector<TagId> needs;
  std::vector<TagId> lacks;
  OptionSet options;
  std::string file;
  unsigned line = 0;            // the first of them
  std::vector<unsigned> lines;  // of each option, in the order of its entries

  // What it is found by: the first tag that it needs of a host, class or subnet. 0 for none.
  TagId key() const;
};

// Every rule, by its key. Like the HostIndex it is immutable, and a changed copy shares the shards
// that the change does not touch.
class TaggedOptions {
 public:
  using RulePointer = std::shared_ptr<const TaggedRule>;

  TaggedOptions changed(std::span<const RulePointer> removed,
                        std::span<const RulePointer> added) const;

  template <class Visitor>
  void for_each_under(TagId key, Visitor visit) const {
    for (const Entry& entry : under(key)) visit(*entry.rule);
  }
  size_t count_under(TagId key) const { return under(key).size(); }

  const Routers& routers() const { return routers_; }

 private:
  static constexpr size_t shard_count = 1024;

  struct Entry {
    TagId key;
    RulePointer rule;
  };
  using Shard = std::vector<Entry>;  // sorted

  std::span<const Entry> under(TagId key) const {
    const Shard* shard = shards_[key % shard_count].get();
    if (shard == nullptr) return {};
    return std::ranges::equal_range(*shard, key, {}, &Entry::key);
  }

  Routers routers_;
  std::array<std::shared_ptr<const Shard>, shard_count> shards_;
};

}  // namespace leasehold

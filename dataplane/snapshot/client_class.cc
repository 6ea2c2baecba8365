#include "dataplane/snapshot/client_class.h"

#include <map>

namespace leasehold {
namespace {

using Popularity = std::map<std::pair<Field, std::string_view>, size_t>;

const Condition& rarest(const ClientClass& of, const Popularity& popularity) {
  return *std::ranges::min_element(of.all_of, {}, [&](const Condition& condition) {
    size_t sharers = 0;
    for (const auto& pattern : condition.any_of)
      sharers = std::max(sharers, popularity.at({condition.field, pattern.bytes}));
    return sharers;
  });
}

}  // namespace

void Memberships::assign(const Memberships& other) {
  profile_ = other.profile_;
  lease_time_ = other.lease_time_;
  count_ = other.count_;
  is_ignored_ = other.is_ignored_;
  has_overflowed_ = other.has_overflowed_;
  std::ranges::copy(other, classes_.begin());
}

// The classes lie in one array, so the order of their addresses is that of the file.
void Memberships::add(const ClientClass* member_of) {
  const auto place = static_cast<size_t>(std::ranges::lower_bound(*this, member_of) - begin());
  if (place < count_ && classes_[place] == member_of) return;
  is_ignored_ |= member_of->ignored;
  has_overflowed_ |= count_ == capacity;
  if (has_overflowed_) return;
  ++count_;
  std::copy_backward(begin() + place, end() - 1, classes_.data() + count_);
  classes_[place] = member_of;
  profile_ = nullptr;
  lease_time_ = 0;
  for (const ClientClass* each : *this) {
    if (profile_ == nullptr) profile_ = each->profile;
    if (lease_time_ == 0) lease_time_ = each->lease_time;
  }
}

ClassIndex::ClassIndex(std::span<const ClientClass> classes, Scope scope) {
  Popularity popularity;
  for (const ClientClass& each : classes) {
    for (const Condition& condition : each.all_of) {
      for (const auto& pattern : condition.any_of) ++popularity[{condition.field, pattern.bytes}];
    }
  }
  std::map<Field, std::map<std::string_view, std::vector<const ClientClass*>>> listed;
  for (const ClientClass& each : classes) {
    const bool is_shared = std::ranges::all_of(each.all_of, &Field::is_shared, &Condition::field);
    if (is_shared != (scope == Scope::shape)) continue;
    const Condition& condition = rarest(each, popularity);
    for (const auto& pattern : condition.any_of)
      listed[condition.field][pattern.bytes].push_back(&each);
  }
  for (auto& [field, patterns] : listed) {
    FieldIndex& index = by_field_.emplace_back(FieldIndex{field});
    index.nodes.reserve(patterns.size());
    for (auto& [bytes, members] : patterns)
      index.nodes.push_back({bytes, index.longest_prefix(bytes), std::move(members)});
  }
}

// Every prefix of the value is a prefix of the last node that does not sort after it.
const ClassIndex::Node* ClassIndex::FieldIndex::longest_prefix(std::string_view value) const {
  const auto next = std::ranges::upper_bound(nodes, value, {}, &Node::bytes);
  const Node* node = next != nodes.begin() ? &*std::prev(next) : nullptr;
  while (node != nullptr && !value.starts_with(node->bytes)) node = node->parent;
  return node;
}

}  // namespace leasehold

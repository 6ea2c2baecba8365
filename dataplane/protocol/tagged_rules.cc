#include "dataplane/protocol/tagged_rules.h"

namespace leasehold {
namespace {

// The tags of one request: its host's, the names of its classes, its subnet's, and the server's
// own.
struct RequestTags {
  const Request& request;
  const Subnet& subnet;

  template <class Visitor>
  void for_each_given(Visitor visit) const {
    const Client& client = request.client;
    if (client.host != nullptr && client.host->listing)
      std::ranges::for_each(client.host->listing->tags, visit);
    for (const ClientClass* each : *client.classes) visit(tag_id(each->name));
    std::ranges::for_each(subnet.tags, visit);
  }

  bool has(TagId tag) const {
    const bool v4 = request.family() == Family::v4;
    if (tag == own_tag::known) return request.client.host != nullptr;
    if (tag == own_tag::dhcpv6) return !v4;
    // Lines with this tag give a script's URL, and those without it a loader that can fetch one.
    const BootClient& boot = request.client.boot;
    bool found = tag == (v4 ? own_tag::ipxe : own_tag::ipxe6) &&
                 boot.loader == BootClient::Loader::ipxe && (boot.lacks & scheme::http) == 0;
    for_each_given([&](TagId given) { found |= given == tag; });
    return found;
  }

  bool satisfy(const TaggedRule& rule) const {
    const auto is_set = [&](TagId tag) { return has(tag); };
    return rule.family == request.family() && std::ranges::all_of(rule.needs, is_set) &&
           std::ranges::none_of(rule.lacks, is_set);
  }

  RuleMatch::Rank rank_of(const TaggedRule& rule) const {
    if (rule.needs.empty() && rule.lacks.empty()) return RuleMatch::Rank::everybody;
    const auto is_subnets = [&](TagId tag) { return std::ranges::count(subnet.tags, tag) != 0; };
    return rule.lacks.empty() && std::ranges::all_of(rule.needs, is_subnets)
               ? RuleMatch::Rank::subnet
               : RuleMatch::Rank::client;
  }
};

bool is_stronger(const RuleMatch& a, const RuleMatch& b) {
  return std::tie(a.rank, b.rule->file, b.rule->line) <
         std::tie(b.rank, a.rule->file, a.rule->line);
}

}  // namespace

[[gnu::noinline]] RuleMatches::RuleMatches(const Request& request, const Subnet& subnet) {
  const RequestTags tags{request, subnet};
  const auto add_those_under = [&](TagId key) {
    request.tagged->for_each_under(key, [&](const TaggedRule& rule) {
      if (tags.satisfy(rule)) add({&rule, tags.rank_of(rule)});
    });
  };
  tags.for_each_given(add_those_under);
  add_those_under(0);
}

bool RuleMatches::overflow(const Request& request) {
  return std::ranges::any_of(request.link->subnets(request.family()), [&](const Subnet* subnet) {
    size_t at_most = request.tagged->count_under(0);
    RequestTags{request, *subnet}.for_each_given(
        [&](TagId key) { at_most += request.tagged->count_under(key); });
    return at_most > capacity && RuleMatches(request, *subnet).has_overflowed_;
  });
}

void RuleMatches::add(RuleMatch match) {
  if (std::ranges::count(*this, match.rule, &RuleMatch::rule) != 0) return;
  for (size_t i = 0; i < count_; ++i) {
    if (is_stronger(match, matches_[i])) std::swap(match, matches_[i]);
  }
  has_overflowed_ |= count_ == capacity;
  if (!has_overflowed_) matches_[count_++] = match;
}

}  // namespace leasehold

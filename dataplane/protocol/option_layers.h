#pragma once

#include "dataplane/protocol/tagged_rules.h"

namespace leasehold {

// The configured options that apply to one reply. An earlier layer hides a later one.
class OptionLayers {
 public:
  OptionLayers() = default;
  // The host's, then those of each class, of [dnsmasq], and of the pool or subnet.
  OptionLayers(const Request& request, const Place& place) {
    const bool v4 = request.family() == Family::v4;
    if (const Host* host = request.client.host) add(v4 ? host->options4 : host->options6);
    for (const ClientClass* each : request.client.classes)
      add(v4 ? each->options4 : each->options6);
    own_count_ = count_;
    if (request.tagged != nullptr) [[unlikely]]
      add_tagged(request, *place.subnet);
    add(place.options());
  }

  // Whether the option is given for the client's host, or for a class or a tag of it.
  bool is_clients_own(uint16_t code) const {
    return std::any_of(layers_.begin(), layers_.begin() + own_count_,
                       [&](const OptionSet* layer) { return layer->find(code) != nullptr; });
  }

  // Whether the code may have a value that is not yet taken. Exact for DHCPv4.
  bool has(unsigned code) const { return unsent_.contains(code); }
  void discard(unsigned code) { unsent_.erase(code); }

  // Visits, in their order, those of a client's DHCPv4 codes that have a value.
  template <class Visitor>
  void for_each_among(Bytes asked, Visitor visit) const {
    for (size_t at = 0; at < asked.size(); at += 64) {
      const Bytes some = asked.subspan(at, std::min<size_t>(64, asked.size() - at));
      for (uint64_t left = unsent_.members_among(some); left != 0; left &= left - 1)
        visit(some[std::countr_zero(left)]);
    }
  }

  std::optional<Bytes> find(uint16_t code) const {
    for (size_t i = 0; i < count_; ++i) {
      if (!layers_[i]->codes().contains(code)) continue;
      if (const auto* entry = layers_[i]->find(code))
        return entry->withheld ? std::nullopt : std::optional(layers_[i]->value(*entry));
    }
    return std::nullopt;
  }

  // Visits the code of every option, or only of those that are sent unasked. A code may recur.
  template <class Visitor>
  void for_each_code(bool only_always, Visitor visit) const {
    for (size_t i = 0; i < count_; ++i) {
      if (only_always && !layers_[i]->has_always()) continue;
      for (const OptionSet::Entry& entry : layers_[i]->entries()) {
        if (entry.always || !only_always) visit(entry.code);
      }
    }
  }

 private:
  void add(const OptionSet& layer) {
    if (layer.entries().empty()) return;
    layers_[count_++] = &layer;
    unsent_ |= layer.codes();
  }

  [[gnu::cold, gnu::noinline]] void add_tagged(const Request& request, const Subnet& subnet) {
    for (const RuleMatch& match : RuleMatches(request, subnet)) {
      add(match.rule->options);
      if (match.rank == RuleMatch::Rank::client) own_count_ = count_;
    }
    if (request.family() == Family::v4) discard(TaggedRule::next_server);
  }

  CodeSet unsent_;
  size_t own_count_ = 0;
  size_t count_ = 0;
  std::array<const OptionSet*, Memberships::capacity + RuleMatches::capacity + 2> layers_;
};

}  // namespace leasehold

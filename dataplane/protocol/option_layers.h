#pragma once

#include "dataplane/protocol/tagged_rules.h"
#include "dataplane/wire/reply_template.h"

namespace leasehold {

static_assert(Memberships::capacity + RuleMatches::capacity + 2 <= Sources::max_layers);

// Calls visit(const OptionSet&, bool is_clients_own) for the sets of options that apply to a reply:
// the host's, then those of each class, of [dnsmasq], and of the pool or subnet. None is empty.
template <class Visitor>
void for_each_layer(const Request& request, const Place& place, Family family, Visitor visit) {
  const bool v4 = family == Family::v4;
  const auto add = [&](const OptionSet& layer, bool is_clients_own) {
    if (layer.layout() != 0) visit(layer, is_clients_own);
  };
  if (const Host* host = request.client.host) add(v4 ? host->options4 : host->options6, true);
  for (const ClientClass* each : *request.client.classes)
    add(v4 ? each->options4 : each->options6, true);
  if (request.tagged != nullptr) [[unlikely]] {
    for (const RuleMatch& match : RuleMatches(request, *place.subnet))
      add(match.rule->options, match.rank == RuleMatch::Rank::client);
  }
  add(place.options(), false);
}

// Tells `sources` where those layers have their values, and returns a digest of all else that
// OptionLayers shows of them.
inline uint64_t locate_layers(const Request& request, const Place& place, Family family,
                              Sources& sources) {
  uint64_t digest = 0;
  const uint8_t** next = &sources[Source::first_layer];
  for_each_layer(request, place, family, [&](const OptionSet& layer, bool is_clients_own) {
    *next++ = layer.values();
    digest = 5 * digest + layer.layout() + (is_clients_own ? 1 : 0);
  });
  return digest;
}

// The configured options as a writer sees them: a value is literal or a hole. An earlier layer
// hides a later one.
class OptionLayers {
 public:
  OptionLayers() = default;
  OptionLayers(const Request& request, const Place& place) {
    for_each_layer(request, place, request.family(),
                   [&](const OptionSet& layer, bool is_clients_own) {
                     layers_[count_++] = &layer;
                     unsent_ |= layer.codes();
                     if (is_clients_own) own_count_ = count_;
                   });
    if (request.family() == Family::v4) discard(TaggedRule::next_server);
  }

  // Whether the option is given for the client's host, or for a class or a tag of it.
  bool is_clients_own(uint16_t code) const {
    return std::any_of(layers_.begin(), layers_.begin() + own_count_,
                       [&](const OptionSet* layer) { return layer->find(code) != nullptr; });
  }

  // Whether the code may have a value that is not yet taken. Exact for DHCPv4.
  bool has(unsigned code) const { return unsent_.contains(code); }
  void discard(unsigned code) { unsent_.erase(code); }

  std::optional<Value> find(uint16_t code) const {
    for (size_t i = 0; i < count_; ++i) {
      if (!layers_[i]->codes().contains(code)) continue;
      const OptionSet::Entry* entry = layers_[i]->find(code);
      if (entry == nullptr) continue;
      if (entry->withheld) break;
      if (layers_[i]->is_literal(*entry)) return layers_[i]->value(*entry);
      return Value(Sources::layer(i), entry->offset, entry->size);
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
  CodeSet unsent_;
  size_t own_count_ = 0;
  size_t count_ = 0;
  std::array<const OptionSet*, Sources::max_layers> layers_;
};

}  // namespace leasehold

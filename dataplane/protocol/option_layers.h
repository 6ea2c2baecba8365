#pragma once

#include "dataplane/protocol/client_texts.h"
#include "dataplane/protocol/tagged_rules.h"

namespace leasehold {

static_assert(Memberships::capacity + RuleMatches::capacity <= Sources::max_layers);

// A set of options that applies to a reply.
struct OptionLayer {
  const OptionSet* options;
  Source source;  // of its values
  bool is_clients_own;
};

// Calls visit(OptionLayer) for the host's options, then for those of each class, of [dnsmasq], and
// of the pool or subnet. Classes that follow from the shape are the same wherever a template is
// used, so they go to visit_shapes(const Memberships&) instead.
template <class Visitor, class ShapeVisitor>
void for_each_layer(const Request& request, const Place& place, Family family, Visitor visit,
                    ShapeVisitor visit_shapes) {
  const Client& client = request.client;
  if (client.host != nullptr && client.host->options(family).layout() != 0) [[unlikely]]
    visit({&client.host->options(family), Source::host_options, true});
  size_t further = 0;
  if (request.layout->has_all_classes) [[likely]] {
    visit_shapes(*client.classes);
  } else {
    for (const ClientClass* each : *client.classes)
      visit({&each->options(family), Sources::layer(further++), true});
  }
  if (request.tagged != nullptr) [[unlikely]] {
    for (const RuleMatch& match : RuleMatches(request, *place.subnet)) {
      visit(
          {&match.rule->options, Sources::layer(further++), match.rank == RuleMatch::Rank::client});
    }
  }
  visit({&place.options(), Source::place_options, false});
}

inline uint64_t locate_each_layer(const Request& request, const Place& place, Family family,
                                  Sources& sources) {
  uint64_t digest = 0;
  const auto locate = [&](OptionLayer layer) {
    sources[layer.source] = layer.options->hole_values();
    prefetch_lines(layer.options->hole_values() - vector_size, 2 * vector_size + 1);
    digest += layer.options->layout();
    if (layer.source != Source::place_options)
      digest =
          mix(digest + 2 * static_cast<uint64_t>(layer.source) + (layer.is_clients_own ? 1 : 0));
  };
  for_each_layer(request, place, family, locate, [](const Memberships&) {});
  return digest;
}

[[gnu::flatten, gnu::noinline]] inline uint64_t locate_many_layers(const Request& request,
                                                                   const Place& place,
                                                                   Family family,
                                                                   Sources& sources) {
  return locate_each_layer(request, place, family, sources);
}

// Tells `sources` where those layers have their values, and returns a digest of all else that
// OptionLayers shows of them, beyond what the shape tells. Both ways are the same code, but the
// compiler drops from the usual one what would take its registers.
inline uint64_t locate_layers(const Request& request, const Place& place, Family family,
                              Sources& sources) {
  const Host* host = request.client.host;
  if (!request.layout->has_all_classes || request.tagged != nullptr ||
      (host != nullptr && host->options(family).layout() != 0)) [[unlikely]]
    return locate_many_layers(request, place, family, sources);
  return locate_each_layer(request, place, family, sources);
}

// The configured options as a writer sees them: a value is literal or a hole. An earlier layer
// hides a later one.
class OptionLayers {
 public:
  OptionLayers() = default;
  OptionLayers(const Request& request, const Place& place) {
    const Family family = request.family();
    const auto add = [&](OptionLayer layer) {
      if (layer.options->layout() == 0) return;
      sources_[count_] = layer.source;
      layers_[count_++] = layer.options;
      unsent_ |= layer.options->codes();
      if (layer.is_clients_own) own_count_ = count_;
    };
    for_each_layer(request, place, family, add, [&](const Memberships& classes) {
      for (const ClientClass* each : classes) add({&each->options(family), all_literal, true});
    });
    if (family == Family::v4) discard(TaggedRule::next_server);
  }

  // Whether any layer sets or withholds the option.
  bool mentions(uint16_t code) const { return search(code).entry != nullptr; }
  // Whether it is given for the client's host, or for a class or a tag of it. A URL that the client
  // cannot fetch is passed over, here and below.
  bool is_clients_own(uint16_t code, BootClient client) const {
    return search(code, client).layer < own_count_;
  }
  bool lacks_default_route(uint16_t code) const {
    return mentions(code) && search(code).entry->lacks_default_route;
  }
  // Whether the code may have a value that is not yet taken. Exact for DHCPv4.
  bool has(unsigned code) const { return unsent_.contains(code); }
  void discard(unsigned code) { unsent_.erase(code); }

  // As it is written.
  std::optional<Value> find(uint16_t code) const { return value_of(search(code)); }
  // With its placeholders filled in. `server` is what {server} stands for.
  std::optional<ValueParts> find(uint16_t code, const TextForm& texts, Value server,
                                 BootClient client = {}) const {
    const Found found = search(code, client);
    std::optional<Value> rest = value_of(found);
    if (!rest) return std::nullopt;
    if (!found.entry->has_placeholders) return ValueParts{*rest};
    ValueParts parts;
    for (std::string_view text = text_of(layers_[found.layer]->value(*found.entry));
         !text.empty();) {
      const TextPiece piece = take_piece(text);
      parts.push_back(rest->first(piece.text.size()));
      parts.push_back(texts.value_of(piece.then, server));
      rest = rest->after(rest->size() - text.size());
    }
    return parts;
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
  static constexpr Source all_literal = Source::mark;
  static constexpr size_t capacity = Sources::max_layers + 2;

  struct Found {
    size_t layer;
    const OptionSet::Entry* entry = nullptr;
  };

  Found search(uint16_t code, BootClient client = {}) const {
    for (size_t i = 0; i < count_; ++i) {
      const OptionSet::Entry* entry =
          layers_[i]->codes().contains(code) ? layers_[i]->find(code) : nullptr;
      if (entry != nullptr && client.can_fetch(text_of(layers_[i]->value(*entry))))
        return {i, entry};
    }
    return {count_};
  }
  std::optional<Value> value_of(Found found) const {
    if (found.entry == nullptr || found.entry->withheld) return std::nullopt;
    const OptionSet& options = *layers_[found.layer];
    if (sources_[found.layer] == all_literal || options.is_literal(*found.entry))
      return options.value(*found.entry);
    return Value(sources_[found.layer], options.hole_offset(*found.entry), found.entry->size);
  }

  CodeSet unsent_;
  size_t own_count_ = 0;
  size_t count_ = 0;
  std::array<const OptionSet*, capacity> layers_;
  std::array<Source, capacity> sources_;
};

}  // namespace leasehold

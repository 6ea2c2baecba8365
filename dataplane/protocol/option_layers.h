#pragma once

#include "dataplane/snapshot/option_set.h"

namespace leasehold {

// The configured options that apply to one reply. An earlier layer hides a later one.
class OptionLayers {
 public:
  void add(const OptionSet& layer) {
    if (layer.entries().empty()) return;
    layers_[count_++] = &layer;
    unsent_ |= layer.codes();
  }

  // Whether the code may have a value that is not yet taken. Exact for DHCPv4.
  bool has(unsigned code) const { return unsent_.contains(code); }
  bool is_spent() const { return unsent_.empty(); }
  void discard(unsigned code) { unsent_.erase(code); }

  std::optional<Bytes> find(uint16_t code) const {
    for (size_t i = 0; i < count_; ++i) {
      if (!layers_[i]->codes().contains(code)) continue;
      if (const auto* entry = layers_[i]->find(code)) return layers_[i]->value(*entry);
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
  size_t count_ = 0;
  std::array<const OptionSet*, 12> layers_;
};

}  // namespace leasehold

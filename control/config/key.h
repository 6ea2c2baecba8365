#pragma once

#include <array>
#include <span>

#include "control/config/table.h"

namespace leasehold::config {

// A row of schema.cc: one key of a table whose values go into `Settings`.
template <class Settings>
struct ConfigKey {
  // It is called whether the key is there or not, after those of the rows above it.
  using Reader = void (*)(ConfigTable&, std::string_view name, Settings&);
  // Where it does not hold, the key is an error: "NAME problem; remedy".
  struct Requirement {
    bool (*holds)(const ConfigTable&, const Settings&) = nullptr;
    std::string_view problem;
    std::string_view remedy;
  };

  constexpr ConfigKey only(Requirement requirement) const {
    ConfigKey key = *this;
    key.requirements[requirements[0].problem.empty() ? 0 : 1] = requirement;
    return key;
  }

  std::array<std::string_view, 4> names;  // its spellings
  Reader read = nullptr;
  std::array<Requirement, 2> requirements{};
  // Set if a change takes effect only at a restart.
  bool (*differs)(const Settings&, const Settings&) = nullptr;
};

template <class Settings>
using Keys = std::span<const ConfigKey<Settings>>;

template <class Settings>
void read_keys(ConfigTable& table, std::type_identity_t<Keys<Settings>> keys, Settings& settings) {
  for (const ConfigKey<Settings>& key : keys) {
    const auto unmet = std::ranges::find_if(key.requirements, [&](const auto& requirement) {
      return requirement.holds != nullptr && !requirement.holds(table, settings);
    });
    for (const std::string_view name : key.names) {
      if (name.empty()) break;
      table.track(name, [&] {
        if (unmet != key.requirements.end())
          return table.forbid(name, unmet->problem, unmet->remedy);
        key.read(table, name, settings);
      });
    }
  }
}

}  // namespace leasehold::config

#pragma once

#include "control/config/key.h"

namespace leasehold::config::key {

// The kinds of row in schema.cc. `member` is where the value goes, and its initialiser is the key's
// default. `convert` is a function of a Node that may throw a ConfigError, as those of values.h.

template <class Settings, class Value>
Settings owner_of(Value Settings::*);
template <auto member>
using Owner = decltype(owner_of(member));

template <auto member, auto convert>
constexpr ConfigKey<Owner<member>> value(std::string_view name) {
  return {{name}, [](ConfigTable& table, std::string_view key, Owner<member>& settings) {
            table.read(key, settings.*member, convert);
          }};
}

template <auto member, auto convert>
constexpr ConfigKey<Owner<member>> required(std::string_view name) {
  return {{name}, [](ConfigTable& table, std::string_view key, Owner<member>& settings) {
            table.require(key, settings.*member, convert);
          }};
}

// A value that a running server does not take up.
template <auto member, auto convert>
constexpr ConfigKey<Owner<member>> at_restart(std::string_view name) {
  ConfigKey<Owner<member>> row = value<member, convert>(name);
  row.differs = [](const Owner<member>& a, const Owner<member>& b) {
    return a.*member != b.*member;
  };
  return row;
}

// A list, or a lone value. Each spelling adds to it.
template <auto member, auto convert>
constexpr ConfigKey<Owner<member>> list(std::same_as<const char*> auto... names) {
  return {{names...}, [](ConfigTable& table, std::string_view key, Owner<member>& settings) {
            table.read_list(key, settings.*member, convert);
          }};
}

// A host's list, in which no value stands twice.
template <auto member, auto convert>
constexpr ConfigKey<Owner<member>> distinct(std::same_as<const char*> auto... names) {
  return {{names...}, [](ConfigTable& table, std::string_view key, Owner<member>& settings) {
            table.read_list(key, settings.*member, [&](const Node& node) {
              auto item = convert(node);
              check_new_item(node, std::ranges::count(settings.*member, item) != 0,
                             (settings.*member).size() + 1);
              return item;
            });
          }};
}

// A key whose value depends on others, or is a table. `read` is in the read_*.cc of its table.
template <class Settings>
constexpr ConfigKey<Settings> special(void (*read)(ConfigTable&, std::string_view, Settings&),
                                      std::same_as<const char*> auto... names) {
  return {{names...}, read};
}

// The file is stored and shown, so NAME-file names a file that holds it.
template <class Settings>
constexpr ConfigKey<Settings> secret(std::string_view name) {
  return {{name}, [](ConfigTable& table, std::string_view key, Settings&) {
            table.forbid(
                key, "is a secret, and this file is stored and shown",
                "put it in a file of its own, and name that with " + std::string(key) + "-file");
          }};
}

}  // namespace leasehold::config::key

#pragma once

#include "tools/import/files.h"

// JSON as Kea reads it: with comments, includes and extra commas. Each value knows its place, and
// no error quotes one, since it might be a password.

namespace leasehold::importer::kea {

struct Json {
  enum class Kind : uint8_t { string, word, list, map };  // a word is a number, a flag or null

  Kind kind = Kind::map;
  Place place;
  std::string key;  // an item of a list bears the list's
  std::string scalar;
  std::vector<Json> children;

  const Json* find(std::string_view name) const;
  // These throw Error if the value is of another kind.
  const std::string& text() const;
  int64_t number() const;
  bool flag() const;
  const std::vector<Json>& items() const;
  const std::vector<Json>& members() const;
  const Json& at(std::string_view name) const;

  // Of a member that may be missing.
  std::string text_at(std::string_view name, std::string_view otherwise = "") const;
  bool flag_at(std::string_view name, bool otherwise = false) const;
  std::span<const Json> items_at(std::string_view name) const;
};

// Throws Error.
Json parse(File file, Files& files);

// Notes the members of `map` that are not among `known`, nor comments.
void note_others(const Json& map, std::string_view known, Notes& notes);

}  // namespace leasehold::importer::kea

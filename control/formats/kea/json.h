#pragma once

#include "control/formats/source_files.h"

// JSON as Kea reads it: with comments, includes and extra commas. Each value knows its place, and
// no error quotes one, since it might be a password.

namespace leasehold::formats {

struct KeaJson {
  enum class Kind : uint8_t { string, word, list, map };  // a word is a number, a flag or null

  Kind kind = Kind::map;
  SourceLocation place;
  std::string key;  // an item of a list bears the list's
  std::string scalar;
  std::vector<KeaJson> children;

  const KeaJson* find(std::string_view name) const;
  // These throw Error if the value is of another kind.
  const std::string& text() const;
  int64_t number() const;
  bool flag() const;
  const std::vector<KeaJson>& items() const;
  const std::vector<KeaJson>& members() const;
  const KeaJson& at(std::string_view name) const;

  // Of a member that may be missing.
  std::string text_at(std::string_view name, std::string_view otherwise = "") const;
  bool flag_at(std::string_view name, bool otherwise = false) const;
  std::span<const KeaJson> items_at(std::string_view name) const;
};

// Throws Error.
KeaJson parse_kea_json(SourceFile file, SourceFiles& files);

}  // namespace leasehold::formats

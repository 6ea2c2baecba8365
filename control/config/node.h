#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace leasehold::config {

// A value of a TOML or JSON document. The readers see only this, so they serve both formats.
struct Node {
  enum class Kind : uint8_t { text, integer, boolean, other, list, table };

  static constexpr unsigned max_depth = 16;

  Kind kind = Kind::table;
  unsigned line = 0;
  std::string key;   // an item of a list bears the list's item_key()
  std::string text;  // a scalar of any kind, written out
  std::vector<Node> children;

  bool is_table() const { return kind == Kind::table; }
  bool is_list() const { return kind == Kind::list; }

  // Each item has a copy, so a key that is longer than any setting's is cut.
  std::string item_key() const { return key.substr(0, 40); }

  const Node* find(std::string_view name) const {
    for (const Node& child : children) {
      if (child.key == name) return &child;
    }
    return nullptr;
  }
};

}  // namespace leasehold::config

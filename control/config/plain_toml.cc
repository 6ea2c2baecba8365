#include "control/config/plain_toml.h"

#include <algorithm>

namespace leasehold::config {
namespace {

constexpr size_t max_digits = 18;  // all of which fit in 63 bits
constexpr size_t usual_keys = 4;

constexpr auto is_blank = [](char c) { return c == ' ' || c == '\t'; };
constexpr auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
constexpr auto is_printable = [](char c) { return c >= ' ' && c <= '~'; };
constexpr auto is_bare = [](char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || is_digit(c) || c == '-' || c == '_';
};

// Each step returns false if the text is not plain.
class PlainReader {
 public:
  explicit PlainReader(const TomlSection& section) : rest_(section.text), line_(section.line) {}

  bool read_element(Node& table) {
    table.line = line_;
    if (!take("[[") || !read_key(table) || !take("]]") || !end_line()) return false;
    table.children.reserve(usual_keys);
    while (!rest_.empty()) {
      take_while(is_blank);
      const bool has_key = !rest_.empty() && is_bare(rest_.front());
      if ((has_key && !read_member(table.children.emplace_back())) || !end_line()) return false;
    }
    std::ranges::sort(table.children, {}, &Node::key);
    return std::ranges::adjacent_find(table.children, {}, &Node::key) == table.children.end();
  }

 private:
  bool read_key(Node& node) {
    node.key = take_while(is_bare);
    return !node.key.empty();
  }

  bool read_member(Node& node) {
    return read_key(node) && take("=") && (take("[") ? read_list(node) : read_scalar(node));
  }

  bool read_list(Node& list) {
    list.kind = Node::Kind::list;
    list.line = line_;
    while (!take("]")) {
      if (!read_scalar(list.children.emplace_back(Node{.key = list.item_key()}))) return false;
      if (!take(",")) return take("]");
    }
    return true;
  }

  bool read_scalar(Node& node) {
    node.line = line_;
    if (take("\"")) return read_string(node, '"');
    if (take("'")) return read_string(node, '\'');
    const std::string_view word = take_while(is_bare);
    node.text = word;
    node.kind = word == "true" || word == "false" ? Node::Kind::boolean : Node::Kind::integer;
    return node.kind == Node::Kind::boolean || is_decimal(word);
  }

  bool read_string(Node& node, char quote) {
    node.kind = Node::Kind::text;
    node.text = take_while([quote](char c) { return is_printable(c) && c != quote && c != '\\'; });
    return take_next({&quote, 1});
  }

  static bool is_decimal(std::string_view word) {
    return !word.empty() && word.size() <= max_digits && std::ranges::all_of(word, is_digit) &&
           (word.front() != '0' || word.size() == 1);
  }

  bool end_line() {
    if (take("#")) take_while(is_printable);
    ++line_;
    return rest_.empty() || take_next("\n");
  }

  bool take(std::string_view token) {
    take_while(is_blank);
    return take_next(token);
  }

  bool take_next(std::string_view token) {
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  template <class Predicate>
  std::string_view take_while(Predicate belongs) {
    const std::string_view taken(rest_.begin(), std::ranges::find_if_not(rest_, belongs));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::string_view rest_;
  unsigned line_;
};

}  // namespace

std::optional<Node> parse_plain_element(const TomlSection& section) {
  Node table;
  if (!PlainReader(section).read_element(table)) return std::nullopt;
  return table;
}

}  // namespace leasehold::config

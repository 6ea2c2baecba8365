#include "control/config/toml_document.h"

#include <fmt/core.h>
#include <toml++/toml.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "base/bytes.h"
#include "base/text.h"
#include "control/config/plain_toml.h"
#include "control/config/size_limits.h"
#include "control/config/toml_sections.h"

namespace leasehold::config {
namespace {

// The sections that make up one top-level table. They need not be neighbours in the file.
class Piece {
 public:
  void add(const TomlSection& section) { sections_.push_back(&section); }
  std::string_view root() const { return sections_.front()->root; }

  // A table that holds this one.
  Node parse() {
    if (sections_.size() == 1) {
      if (auto element = parse_plain_element(*sections_.front()))
        return holder_of(std::move(*element));
    }
    try {
      return to_node(toml::parse(joined()), "");
    } catch (const toml::parse_error& error) {
      const std::string_view cause = error.description();
      throw ConfigError(line_in_file(error.source()), printable(cause), remedy_for(cause));
    }
  }

 private:
  static Node holder_of(Node element) {
    Node holder;
    Node& list = holder.children.emplace_back(Node{Node::Kind::list, element.line, element.key});
    list.children.push_back(std::move(element));
    return holder;
  }

  static std::string printable(std::string_view cause) {
    std::string text(cause);
    std::ranges::replace_if(text, [](uint8_t byte) { return byte < ' '; }, ' ');
    return "invalid TOML: " + text;
  }

  static std::string remedy_for(std::string_view cause) {
    constexpr std::pair<std::string_view, std::string_view> remedies[] = {
        {"utf-8", "save the file as UTF-8"},
        {"u00A0", "replace the no-break space with a plain one"},
        {"bare key", "start each key and header with a name"},
        {"redefine", "give each key and table once"},
        {"table header", "write the header like [server] or [[subnet]]"},
        {"inline table", "keep { ... } on one line, with commas between its keys"},
        {"array", "put commas between the items, and close the list with ]"},
        {"escape", "double each backslash, or use single quotes"},
        {"string", "close the quotes on the same line"}};
    for (const auto& [sign, remedy] : remedies) {
      if (cause.find(sign) != std::string_view::npos) return std::string(remedy);
    }
    return "write key = value, with text, addresses and durations in plain double quotes";
  }

  std::string joined() {
    std::string text;
    unsigned line = 1;
    size_t dots = 0;
    for (const TomlSection* section : sections_) {
      if (section->too_deep_at != 0) {
        throw ConfigError(section->too_deep_at,
                          fmt::format("keys or values nest more than {} deep", Node::max_depth),
                          "no setting nests so deep, so check the brackets, dots and quotes");
      }
      if ((dots += section->dots) > limits::dots_in_a_table) {
        throw ConfigError(section->line,
                          fmt::format("one table has more than {} inner tables and dotted keys",
                                      limits::dots_in_a_table),
                          "divide it, or write them as { ... }");
      }
      starts_.push_back(line);
      line += static_cast<unsigned>(std::ranges::count(section->text, '\n'));
      text += section->text;
    }
    return text;
  }

  unsigned line_in_file(const toml::source_region& source) const {
    const unsigned line = std::max(source.begin.line, 1U);
    const size_t index = std::ranges::upper_bound(starts_, line) - starts_.begin() - 1;
    return sections_[index]->line + line - starts_[index];
  }

  Node to_node(const toml::node& value, std::string_view key) const {
    Node node{.line = line_in_file(value.source()), .key = std::string(key)};
    if (const auto* table = value.as_table()) {
      node.children.reserve(table->size());
      for (const auto& [name, child] : *table) node.children.push_back(to_node(child, name.str()));
    } else if (const auto* list = value.as_array()) {
      node.kind = Node::Kind::list;
      node.children.reserve(list->size());
      for (const toml::node& item : *list) node.children.push_back(to_node(item, node.item_key()));
    } else {
      std::tie(node.kind, node.text) = scalar(value);
    }
    return node;
  }

  static std::pair<Node::Kind, std::string> scalar(const toml::node& value) {
    using enum Node::Kind;
    if (const auto* string = value.as_string()) return {text, string->get()};
    if (const auto* number = value.as_integer()) return {integer, std::to_string(number->get())};
    if (const auto* flag = value.as_boolean()) return {boolean, flag->get() ? "true" : "false"};
    std::ostringstream written;
    written << toml::toml_formatter(value);
    return {other, written.str()};
  }

  std::vector<const TomlSection*> sections_;
  std::vector<unsigned> starts_;  // the line of each section in the joined text
};

std::vector<Piece> group(std::span<const TomlSection> sections) {
  std::vector<Piece> pieces;
  std::map<std::string_view, size_t> latest;
  for (const TomlSection& section : sections) {
    const auto [entry, is_new] = latest.try_emplace(section.root);
    if (is_new || section.starts_element) {
      entry->second = pieces.size();
      pieces.emplace_back();
    }
    pieces[entry->second].add(section);
  }
  return pieces;
}

// Gathers the pieces' tables, and joins the elements of an array of tables again.
void gather(Node piece, std::map<std::string, Node>& tables, const Diagnostics& diagnostics) {
  for (Node& node : piece.children) {
    const auto earlier = tables.find(node.key);
    if (earlier == tables.end()) {
      std::string key = node.key;
      tables.emplace(std::move(key), std::move(node));
    } else if (earlier->second.is_list() && node.is_list()) {
      std::ranges::move(node.children, std::back_inserter(earlier->second.children));
    } else {
      throw ConfigError(
          node.line,
          fmt::format("{} was already defined in another form at {}", in_quotes(node.key),
                      diagnostics.name_of_line(earlier->second.line)),
          "write both in the same form, and put a [[table]] before its inner tables");
    }
  }
}

}  // namespace

TomlDocument parse_toml(std::string_view text, Diagnostics& diagnostics) {
  return parse_toml(split_toml(text), diagnostics);
}

TomlDocument parse_toml(std::span<const TomlSection> sections, Diagnostics& diagnostics) {
  TomlDocument document;
  std::map<std::string, Node> tables;
  for (Piece& piece : group(sections)) {
    if (diagnostics.is_full() ||
        !diagnostics.attempt([&] { gather(piece.parse(), tables, diagnostics); })) {
      document.broken.emplace_back(piece.root());
    }
  }
  for (auto& [name, table] : tables) document.root.children.push_back(std::move(table));
  return document;
}

}  // namespace leasehold::config

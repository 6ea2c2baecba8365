#include "control/config/toml_sections.h"

#include <fmt/core.h>

#include <algorithm>

#include "control/config/diagnostics.h"
#include "control/config/node.h"
#include "control/config/size_limits.h"

namespace leasehold::config {
namespace {

constexpr size_t npos = std::string_view::npos;
constexpr size_t short_table_bytes = 64;

std::string_view without_leading(std::string_view characters, std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(characters), text.size()));
}

// Within a list, a line may start with a bracket too, but no bare word can follow it there.
bool is_bare_word(std::string_view text, std::string_view word) {
  if (word.empty() || text.front() < 'A' || text.front() == '{') return false;
  return word != "true" && word != "false" && word != "inf" && word != "nan";
}

// Knows just enough TOML to tell a header from what looks like one in a string, comment or list.
class Splitter {
 public:
  explicit Splitter(std::string_view text) : text_(text), sections_{{.text = text}} {}

  std::vector<TomlSection> run() && {
    sections_.reserve(std::min(text_.size() / short_table_bytes, limits::tables));
    look_for_header();
    while (at_ < text_.size()) step();
    return std::move(sections_);
  }

 private:
  void step() {
    switch (text_[at_++]) {
      case '\n': return start_line();
      case '#': return skip_to(text_.find('\n', at_));
      case '"':
      case '\'': return skip_string();
      case '\\': return skip_to(text_.find_first_not_of('"', at_));
      case '[':
      case '{': count_value(); return check_depth(++brackets_);
      case ']':
      case '}': brackets_ -= std::min(brackets_, 1U); return;
      case '.':
        count_value();
        ++sections_.back().dots;
        return check_depth(++dots_);
      case '=':
      case ',': dots_ = 0; return count_value();
      default: return;
    }
  }

  void start_line() {
    ++line_;
    dots_ = 0;
    look_for_header();
  }

  void look_for_header() {
    const std::string_view line = without_leading(" \t", text_.substr(at_));
    if (!line.starts_with('[')) return;
    const std::string_view keys = without_leading("[ \t", line);
    const std::string_view name = without_leading("\"'", keys);
    const std::string_view root = name.substr(0, name.find_first_of("]., \t\r\n\"'"));
    if (brackets_ > 0 && !is_bare_word(keys, root)) return;
    const bool is_inner = without_leading("\"' \t", name.substr(root.size())).starts_with('.');
    if (sections_.size() > limits::tables) refuse(limits::tables, "tables");
    sections_.back().text.remove_suffix(text_.size() - at_);
    sections_.push_back(
        {text_.substr(at_), line_, root, line.starts_with("[[") && !is_inner, is_inner});
    brackets_ = 0;
  }

  // A string that is never closed ends with its line.
  void skip_string() {
    const std::string_view quotes = text_[at_ - 1] == '"' ? R"(""")" : "'''";
    const bool is_multiline = text_.substr(at_ - 1).starts_with(quotes);
    const size_t end =
        is_multiline ? end_of_string(at_ + 2, quotes) : end_of_string(at_, quotes.substr(2));
    if (is_multiline && end == npos) sections_.back().unclosed_at = line_;
    skip_to(end != npos ? end : text_.find('\n', at_));
  }

  size_t end_of_string(size_t from, std::string_view quotes) const {
    for (size_t i = from; i < text_.size(); ++i) {
      if (text_[i] == '\n' && quotes.size() == 1) break;
      if (text_[i] == '\\' && quotes[0] == '"') {
        ++i;
      } else if (text_[i] == quotes[0] && text_.substr(i).starts_with(quotes)) {
        return std::min(text_.find_first_not_of(quotes[0], i), text_.size());
      }
    }
    return npos;
  }

  void skip_to(size_t end) {
    const std::string_view skipped = text_.substr(at_, end - at_);
    line_ += static_cast<unsigned>(std::ranges::count(skipped, '\n'));
    at_ += skipped.size();
  }

  // Every value follows a bracket, a dot, an equals sign or a comma.
  void count_value() {
    if (++values_ > limits::values) refuse(limits::values, "values");
  }

  [[noreturn]] void refuse(size_t limit, std::string_view what) const {
    throw LimitExceeded(line_, fmt::format("the file has more than {} {}", limit, what),
                        "check what wrote it, or add hosts through the API");
  }

  void check_depth(unsigned depth) {
    unsigned& too_deep_at = sections_.back().too_deep_at;
    if (depth > Node::max_depth && too_deep_at == 0) too_deep_at = line_;
  }

  std::string_view text_;
  std::vector<TomlSection> sections_;
  size_t at_ = 0;
  size_t values_ = 0;
  unsigned line_ = 1;
  unsigned brackets_ = 0;  // open ones
  unsigned dots_ = 0;      // in the present key
};

}  // namespace

std::vector<TomlSection> split_toml(std::string_view text) { return Splitter(text).run(); }

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
  text.remove_prefix(line.size());
  return line;
}

unsigned line_of_key(std::string_view text, unsigned table_line, std::string_view key) {
  for (unsigned line = 1; !text.empty(); ++line) {
    const std::string_view words = without_leading(" \t", text.substr(0, text.find('\n')));
    text.remove_prefix(std::min(text.find('\n'), text.size() - 1) + 1);
    if (line <= table_line) continue;
    if (words.starts_with('[')) break;
    if (words.substr(0, words.find_first_of(" \t=.")) == key) return line;
  }
  return table_line;
}

}  // namespace leasehold::config

#include "control/config/hidden_urls.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/text.h"
#include "control/config/toml_document.h"
#include "control/http/endpoint.h"
#include "control/http/tls.h"

namespace leasehold::config {
namespace {

constexpr std::string_view url_key = "webhook";
constexpr std::string_view placeholder_start = "/(hidden-";
constexpr size_t placeholder_digits = 16;

std::string_view without_blanks(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(" \t\r"), text.size()));
}

// With its quotes. One that is never closed ends with its line, or if it has several with the text.
size_t size_of_literal(std::string_view text) {
  const char quote = text.front();
  const std::string closing(text.starts_with(std::string(3, quote)) ? 3 : 1, quote);
  for (size_t at = closing.size(); at < text.size(); ++at) {
    if (text[at] == '\n' && closing.size() == 1) return at;
    if (text[at] == '\\' && quote == '"') {
      ++at;
    } else if (text.substr(at).starts_with(closing)) {
      return std::min(text.find_first_not_of(quote, at), text.size());
    }
  }
  return text.size();
}

// Takes a string, a comment, a bare word or one other character off the front of TOML.
std::string_view take_lexeme(std::string_view& text) {
  text = without_blanks(text);
  if (text.empty()) return text;
  size_t size = std::max<size_t>(text.find_first_of(" \t\r\n#\"'=,.[]{}"), 1);
  if (text.front() == '#') size = text.find('\n');
  if (text.front() == '"' || text.front() == '\'') size = size_of_literal(text);
  const std::string_view lexeme = text.substr(0, size);
  text.remove_prefix(lexeme.size());
  return lexeme;
}

bool is_literal(std::string_view lexeme) {
  return lexeme.starts_with('"') || lexeme.starts_with('\'');
}

// Empty unless it is a valid string.
std::string value_of_literal(std::string_view lexeme) {
  if (!is_literal(lexeme)) return {};
  Diagnostics unused;
  const Node document = parse_toml("value = " + std::string(lexeme), unused).root;
  return document.children.empty() ? "" : document.children.front().text;
}

// A key in quotes may spell its letters with escapes.
bool has_escape(std::string_view text) { return text.find('\\') != std::string_view::npos; }

bool is_key(std::string_view lexeme, std::string_view key) {
  if (!is_literal(lexeme)) return lexeme == key;
  return has_escape(lexeme) ? value_of_literal(lexeme) == key
                            : lexeme.substr(1, lexeme.size() - 2) == key;
}

// No parser checks a comment, so its URL may have a password, or lack its quotes. Nothing then
// tells where the host is.
bool is_malformed_url(std::string_view value) {
  return value.find_first_of("/?@") != std::string_view::npos &&
         !http::HttpEndpoint::parse(value_of_literal(value));
}

// memmem() is several times as fast as find() where the first letter is common.
std::string_view after_next_url_key(std::string_view text) {
  const void* found = memmem(text.data(), text.size(), url_key.data(), url_key.size());
  if (found == nullptr) return {};
  return text.substr(static_cast<const char*>(found) - text.data() + url_key.size());
}

// The string or bare URL of the next `webhook = ...`, wherever that stands; empty if there is none.
// `text` then begins with that value, since what seems to be one may be none.
std::string_view take_next_url(std::string_view& text) {
  while (!text.empty() && !(text = after_next_url_key(text)).empty()) {
    std::string_view rest = without_blanks(text.substr(is_literal(text) ? 1 : 0));
    if (!rest.starts_with('=')) continue;
    rest = without_blanks(rest.substr(1));
    const bool is_bare_url = rest.starts_with("http://") || rest.starts_with("https://");
    if (!is_bare_url && !is_literal(rest)) continue;
    text = rest;
    return is_bare_url ? rest.substr(0, rest.find_first_of(" \t\r\n")) : take_lexeme(rest);
  }
  return {};
}

// Most texts end here.
bool may_show_url(std::string_view text) {
  if (has_escape(text)) return true;
  while (!text.empty()) {
    const std::string_view value = take_next_url(text);
    if (placeholder_for(value_of_literal(value)) || is_malformed_url(value)) return true;
  }
  return false;
}

// Copies a text, with a placeholder in each string that is a consumer's `webhook`.
class UrlHider {
 public:
  explicit UrlHider(std::string_view text) : uncopied_(text) {}

  std::optional<HiddenUrls> run() && {
    for (const TomlSection& section : split_toml(without_byte_order_mark(uncopied_))) {
      if (!after_next_url_key(section.text).empty() || has_escape(section.text))
        search_section(section);
    }
    if (hidden_.text.empty()) return std::nullopt;
    hidden_.text += uncopied_;
    return std::move(hidden_);
  }

 private:
  // Above the first header, each key is a table of its own: notify = [{ ... }].
  void search_section(const TomlSection& section) {
    bool is_consumer = is_key(fmt::format("\"{}\"", section.root), "notify");
    std::string_view key;
    std::string_view last = "\n";
    int depth = 0;
    for (std::string_view rest = section.text; !rest.empty();) {
      const std::string_view lexeme = take_lexeme(rest);
      if (section.root.empty() && depth == 0 && last == "\n")
        is_consumer = is_key(lexeme, "notify");
      if (lexeme == "[" || lexeme == "{") ++depth;
      if (lexeme == "]" || lexeme == "}") --depth;
      if (lexeme.starts_with('#')) search_comment(lexeme);
      if (is_consumer && last == "=" && is_key(key, url_key)) {
        if (const std::string url = value_of_literal(lexeme); const auto placeholder = hide(lexeme))
          hidden_.urls[*placeholder] = url;
      }
      key = std::exchange(last, lexeme);
    }
  }

  // A line that is commented out still has its secret.
  void search_comment(std::string_view comment) {
    comment = comment.substr(0, comment.find('\r'));
    while (!comment.empty()) {
      const std::string_view value = take_next_url(comment);
      if (is_malformed_url(value)) {
        replace(value, R"x("(hidden)")x");
      } else if (!hide(value)) {
        continue;
      }
      comment.remove_prefix(value.size());
    }
  }

  void replace(std::string_view part, std::string_view with) {
    hidden_.text.append(uncopied_.data(), part.data()).append(with);
    uncopied_.remove_prefix(part.data() + part.size() - uncopied_.data());
  }

  // Returns the placeholder, if the string needed one.
  std::optional<std::string> hide(std::string_view literal) {
    std::optional<std::string> placeholder = placeholder_for(value_of_literal(literal));
    if (!placeholder) return std::nullopt;
    std::string line_breaks;  // which a backslash keeps out of the value
    for (auto left = std::ranges::count(literal, '\n'); left > 0; --left) line_breaks += "\\\n";
    const std::string_view quotes = line_breaks.empty() ? literal.substr(0, 1) : R"(""")";
    replace(literal, fmt::format("{0}{1}{2}{0}", quotes, *placeholder, line_breaks));
    return placeholder;
  }

  std::string_view uncopied_;
  HiddenUrls hidden_;
};

}  // namespace

std::optional<std::string> placeholder_for(std::string_view url) {
  const std::optional<http::HttpEndpoint> endpoint = http::HttpEndpoint::parse(url);
  if (!endpoint || is_placeholder(url)) return std::nullopt;
  if (endpoint->path == "/" && url.find('#') == std::string_view::npos) return std::nullopt;
  return fmt::format("{}{}{})", endpoint->origin(), placeholder_start,
                     http::sha256_hex(url).substr(0, placeholder_digits));
}

bool is_placeholder(std::string_view url) {
  const size_t start = url.find_first_of("/?#", url.find("//") + 2);
  const std::string_view path = url.substr(std::min(start, url.size()));
  return path.starts_with(placeholder_start) && path.ends_with(')') &&
         path.size() == placeholder_start.size() + placeholder_digits + 1;
}

std::optional<HiddenUrls> hide_urls(std::string_view text) {
  try {
    return may_show_url(text) ? UrlHider(text).run() : std::nullopt;
  } catch (const LimitExceeded&) {
    return std::nullopt;  // the parser refuses it, so it is never stored
  }
}

std::string with_urls_hidden(std::string text) {
  std::optional<HiddenUrls> hidden = hide_urls(text);
  return hidden ? std::move(hidden->text) : std::move(text);
}

}  // namespace leasehold::config

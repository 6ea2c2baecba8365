#include "control/http/message.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "base/bytes.h"
#include "base/text.h"

namespace leasehold::http {
namespace {

std::string form_decoded(std::string_view text) {
  std::string spaced(text);
  std::ranges::replace(spaced, '+', ' ');
  return percent_decoded(spaced);
}

// Returns what precedes the first `separator`, and leaves what follows it in `text`.
std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view taken = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(taken.size() + 1, text.size()));
  return taken;
}

}  // namespace

std::optional<std::string_view> HttpRequest::parameter(std::string_view name) const {
  const auto found = query.find(name);
  if (found == query.end()) return std::nullopt;
  return found->second;
}

std::optional<uint64_t> HttpRequest::number(std::string_view name, uint64_t least,
                                            uint64_t most) const {
  const auto text = parameter(name);
  if (!text) return std::nullopt;
  const auto value = parse_decimal<uint64_t>(*text);
  if (value && *value >= least && *value <= most) return value;
  throw HttpError(400, fmt::format("{} \"{}\" is not valid; give a number from {} to {}", name,
                                   to_printable(bytes_of(*text)), least, most));
}

void HttpRequest::allow_only(const std::vector<std::string_view>& names) const {
  for (const auto& [name, value] : query) {
    if (std::ranges::count(names, name) != 0) continue;
    std::string known;
    for (const std::string_view each : names)
      known += (known.empty() ? "" : ", ") + std::string(each);
    throw HttpError(400, fmt::format("unknown parameter \"{}\"; use {}",
                                     to_printable(bytes_of(name)), known.empty() ? "none" : known));
  }
}

std::string HttpRequest::target() const {
  std::string text = path;
  char separator = '?';
  for (const auto& [name, value] : query) {
    text += fmt::format("{}{}={}", separator, percent_encoded(name), percent_encoded(value));
    separator = '&';
  }
  return text;
}

void HttpRequest::set_target(std::string_view target) {
  path = take_until(target, '?');
  query.clear();
  while (!target.empty()) {
    std::string_view value = take_until(target, '&');
    const std::string name = form_decoded(take_until(value, '='));
    if (!name.empty() && !query.emplace(name, form_decoded(value)).second) {
      throw HttpError(400, fmt::format("the parameter {} is given twice; give it once", name));
    }
  }
}

std::string header_line(std::string_view name, std::string_view value) {
  std::string line = fmt::format("{}: {}", name, value);
  if (line.find_first_of("\r\n") != std::string::npos) throw Error("a header has a line break");
  return line;
}

// RFC 3986 §2.3.
std::string percent_encoded(std::string_view text) {
  std::string encoded;
  for (const unsigned char byte : text) {
    if (std::isalnum(byte) != 0 || byte == '-' || byte == '.' || byte == '_' || byte == '~') {
      encoded += static_cast<char>(byte);
    } else {
      encoded += fmt::format("%{:02X}", byte);
    }
  }
  return encoded;
}

std::string percent_decoded(std::string_view text) {
  std::string decoded;
  for (size_t at = 0; at < text.size(); ++at) {
    auto byte = static_cast<unsigned char>(text[at]);
    if (byte == '%') {
      const std::string_view digits = text.substr(at + 1, 2);
      const char* end = digits.data() + digits.size();
      if (digits.size() != 2 || std::from_chars(digits.data(), end, byte, 16).ptr != end) {
        throw HttpError(400, "the URL has a % without two hex digits; write a % itself as %25");
      }
      at += 2;
    }
    decoded += static_cast<char>(byte);
  }
  return decoded;
}

}  // namespace leasehold::http

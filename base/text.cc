#include "base/text.h"

#include <algorithm>
#include <numeric>

#include "base/bytes.h"

namespace leasehold {
namespace {

constexpr size_t longest_word = 64;

// Levenshtein's distance.
size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    size_t diagonal = row[0]++;
    for (size_t i = 0; i < to.size(); ++i) {
      const size_t replaced = diagonal + (letter == to[i] ? 0 : 1);
      diagonal = row[i + 1];
      row[i + 1] = std::min({replaced, row[i] + 1, row[i + 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  return lower;
}

std::string normalized(std::string_view word) {
  std::string result = lower_case(word);
  std::ranges::replace(result, '_', '-');
  return result;
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view space = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(space), text.size()));
  return text.substr(0, text.find_last_not_of(space) + 1);
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> parts;
  for (size_t start = 0; start < text.size();) {
    const size_t end = std::min(text.find_first_of(separators, start), text.size());
    if (end > start) parts.push_back(text.substr(start, end - start));
    start = end + 1;
  }
  return parts;
}

std::string_view without_byte_order_mark(std::string_view utf8) {
  constexpr std::string_view mark = "\xef\xbb\xbf";
  return utf8.substr(utf8.starts_with(mark) ? mark.size() : 0);
}

std::string in_quotes(std::string_view text) {
  constexpr size_t limit = 100;
  return '"' + to_printable(bytes_of(text.substr(0, limit))) +
         (text.size() > limit ? "...\"" : "\"");
}

std::string alternatives(std::span<const std::string_view> words) {
  std::string text;
  for (size_t i = 0; i < words.size(); ++i) {
    if (i > 0) text += i + 1 == words.size() ? " or " : ", ";
    text += words[i];
  }
  return text;
}

std::string_view nearest(std::string_view word, std::span<const std::string_view> known) {
  const std::string typed = normalized(word.substr(0, longest_word));
  std::string_view best;
  size_t least = SIZE_MAX;
  for (const std::string_view candidate : known) {
    const size_t distance = edit_distance(typed, candidate);
    if (distance >= least) continue;
    least = distance;
    best = candidate;
  }
  return best;
}

bool resembles(std::string_view word, std::string_view known) {
  return edit_distance(normalized(word.substr(0, longest_word)), known) <= 2;
}

}  // namespace leasehold

#include "tools/import/notes.h"

#include <fmt/core.h>

#include <algorithm>

#include "control/config/spelling.h"
#include "lease-db/bytes.h"

namespace leasehold::importer {
namespace {

std::string located(Place place, const std::string& text) {
  const std::string file = to_printable(bytes_of(place.file));
  if (place.line == 0) return fmt::format("{}: {}", file, text);
  return fmt::format("{}:{}: {}", file, place.line, text);
}

}  // namespace

void fail(Place place, const std::string& cause, const std::string& remedy) {
  throw Error(located(place, cause + "; " + remedy));
}

std::vector<std::string> Notes::listed() const {
  std::vector<std::string> lines;
  for (const auto& [place, text] : notes_) lines.push_back(located(place, text));
  return lines;
}

bool is_among(std::string_view name, std::string_view names) {
  return std::ranges::any_of(split(names, " "), [&](std::string_view each) {
    return each.ends_with('*') ? name.starts_with(each.substr(0, each.size() - 1)) : name == each;
  });
}

void leave_out(std::string_view directive, std::span<const Advice> advice) {
  for (const Advice& each : advice) {
    if (is_among(directive, each.names))
      throw Unsupported(shown(directive) + " is not carried over", std::string(each.remedy));
  }
  throw Unsupported(shown(directive) + " is unknown here, and not carried over",
                    "if it matters, look for its counterpart in the manual's Configuration");
}

}  // namespace leasehold::importer

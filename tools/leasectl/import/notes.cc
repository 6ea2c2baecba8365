#include "tools/leasectl/import/notes.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/bytes.h"
#include "base/text.h"

namespace leasehold::importer {

std::vector<std::string> Notes::listed() const {
  std::vector<std::string> lines;
  for (const auto& [place, text] : notes_) lines.push_back(formats::located(place, text));
  return lines;
}

bool is_among(std::string_view name, std::string_view names) {
  return std::ranges::any_of(split(names, " "), [&](std::string_view each) {
    return each.ends_with('*') ? name.starts_with(each.substr(0, each.size() - 1)) : name == each;
  });
}

void leave_out(std::string_view directive, std::span<const UnsupportedHint> advice) {
  for (const UnsupportedHint& each : advice) {
    if (is_among(directive, each.names))
      throw Unsupported(in_quotes(directive) + " is not carried over", std::string(each.remedy));
  }
  throw Unsupported(in_quotes(directive) + " is unknown here, and not carried over",
                    "if it matters, look for its counterpart in the manual's Configuration");
}

}  // namespace leasehold::importer

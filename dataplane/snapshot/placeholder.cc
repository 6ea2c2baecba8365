#include "dataplane/snapshot/placeholder.h"

#include <array>
#include <utility>

namespace leasehold {

TextPiece take_piece(std::string_view& text) {
  constexpr std::array<std::pair<std::string_view, Placeholder>, 4> spellings{
      {{"{server}", Placeholder::server},
       {"{mac}", Placeholder::mac},
       {"{name}", Placeholder::name},
       {"{address}", Placeholder::address}}};
  for (size_t at = text.find('{'); at != std::string_view::npos; at = text.find('{', at + 1)) {
    if (at != 0 && text[at - 1] == '$') continue;
    for (const auto& [spelling, placeholder] : spellings) {
      if (text.substr(at).starts_with(spelling))
        return {std::exchange(text, text.substr(at + spelling.size())).substr(0, at), placeholder};
    }
  }
  return {std::exchange(text, {})};
}

size_t count_placeholders(std::string_view text) {
  size_t count = 0;
  while (take_piece(text).then != Placeholder::none) ++count;
  return count;
}

}  // namespace leasehold

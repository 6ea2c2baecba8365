#pragma once

#include <cstdint>
#include <string_view>

namespace leasehold {

// {server}, {mac}, {name} and {address}, in a boot name or in the text of an option.
enum class Placeholder : uint8_t { none, server, mac, name, address };

// The text up to a placeholder, or to the end if there is none.
struct TextPiece {
  std::string_view text;
  Placeholder then = Placeholder::none;
};

// Takes the first piece and its placeholder off `text`. ${...} is iPXE's, and stays.
TextPiece take_piece(std::string_view& text);

size_t count_placeholders(std::string_view text);

inline constexpr size_t max_placeholders = 15;  // in one value

}  // namespace leasehold

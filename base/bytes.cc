#include "base/bytes.h"

#include <algorithm>
#include <charconv>

namespace leasehold {
namespace {

void write_hex(char* to, uint8_t byte) {
  constexpr std::string_view digits = "0123456789abcdef";
  to[0] = digits[byte >> 4];
  to[1] = digits[byte & 0xf];
}

// dhcpd writes a byte below 16 with one digit, so a group of one digit is a byte too.
bool append_group(Buffer& bytes, std::string_view group) {
  if (group.empty() || (group.size() > 1 && group.size() % 2 != 0)) return false;
  for (size_t at = 0; at < group.size(); at += 2) {
    const std::string_view pair = group.substr(at, 2);
    uint8_t byte = 0;
    const char* end = pair.data() + pair.size();
    if (std::from_chars(pair.data(), end, byte, 16).ptr != end) return false;
    bytes.push_back(byte);
  }
  return true;
}

}  // namespace

std::string to_hex(Bytes bytes) {
  std::string text(bytes.empty() ? 0 : 3 * bytes.size() - 1, ':');
  for (size_t i = 0; i < bytes.size(); ++i) write_hex(&text[3 * i], bytes[i]);
  return text;
}

std::optional<Buffer> parse_hex(std::string_view text) {
  Buffer bytes;
  for (size_t start = 0; start <= text.size();) {
    const size_t end = std::min(text.find_first_of(":-.", start), text.size());
    if (!append_group(bytes, text.substr(start, end - start))) return std::nullopt;
    start = end + 1;
  }
  return bytes;
}

std::string to_printable(Bytes bytes) {
  std::string text;
  for (const uint8_t byte : bytes) {
    if (byte >= ' ' && byte <= '~' && byte != '\\') {
      text += static_cast<char>(byte);
    } else {
      text += "\\x00";
      write_hex(&text[text.size() - 2], byte);
    }
  }
  return text;
}

}  // namespace leasehold

#include <fmt/core.h>
#include <iconv.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>

#include "control/config/parse.h"
#include "control/config/size_limits.h"
#include "control/config/spelling.h"
#include "lease-db/error.h"

namespace leasehold {
namespace {

[[noreturn]] void fail_to_read(const std::string& path) {
  const int cause = errno;
  throw Error(fmt::format(
      "{}: {}; {}", path, std::strerror(cause),
      cause == EACCES ? "run as a user who may read it" : "give the path of a configuration file"));
}

// In blocks, since a pipe has no size.
std::string read_bytes(const std::string& path) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "rbe"), std::fclose);
  if (!file) fail_to_read(path);
  std::string bytes;
  std::array<char, 64 << 10> block{};
  while (std::feof(file.get()) == 0) {
    bytes.append(block.data(), std::fread(block.data(), 1, block.size(), file.get()));
    if (std::ferror(file.get()) != 0) fail_to_read(path);
    check_config_size(bytes.size(), path);
  }
  return bytes;
}

// Without a byte order mark, UTF-16 shows by the zero half of its first character.
const char* utf16_encoding_of(std::string_view bytes) {
  if (bytes.size() < 2) return nullptr;
  if (bytes.starts_with("\xff\xfe") || bytes[1] == '\0') return "UTF-16LE";
  if (bytes.starts_with("\xfe\xff") || bytes[0] == '\0') return "UTF-16BE";
  return nullptr;
}

std::optional<std::string> to_utf8(std::string bytes) {
  const char* encoding = utf16_encoding_of(bytes);
  if (encoding == nullptr) return bytes;
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<intptr_t>(converter) == -1) return std::nullopt;
  std::string text(bytes.size() / 2 * 3, '\0');
  char* from = bytes.data();
  char* to = text.data();
  size_t unread = bytes.size();
  size_t room = text.size();
  iconv(converter, &from, &unread, &to, &room);
  iconv_close(converter);
  if (unread != 0) return std::nullopt;
  text.resize(text.size() - room);
  return text;
}

void make_line_ends_plain(std::string& text) {
  size_t kept = text.find('\r');
  if (kept == std::string::npos) return;
  for (size_t at = kept; at < text.size(); ++at) {
    if (text[at] == '\r' && text[at + 1] == '\n') continue;
    text[kept++] = text[at] == '\r' ? '\n' : text[at];
  }
  text.resize(kept);
}

}  // namespace

void check_config_size(size_t bytes, const std::string& name) {
  if (bytes <= limits::file_mib << 20) return;
  throw Error(fmt::format("{}: larger than {} MiB; check the path, or add hosts through the API",
                          name, limits::file_mib));
}

std::string read_config_file(const std::string& path) {
  return config_text(read_bytes(path), path);
}

std::string config_text(std::string bytes, const std::string& name) {
  auto text = to_utf8(std::move(bytes));
  if (!text || text->find('\0') != std::string::npos) {
    throw Error(name + ": not a text file; check the path, or save the file as UTF-8");
  }
  text->erase(0, text->size() - without_byte_order_mark(*text).size());
  make_line_ends_plain(*text);
  return std::move(*text);
}

}  // namespace leasehold

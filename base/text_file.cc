#include "base/text_file.h"

#include <fmt/core.h>
#include <iconv.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstring>
#include <memory>

#include "base/error.h"
#include "base/text.h"

namespace leasehold {

namespace {

[[noreturn]] void fail_to_read(const std::string& path, const TextFileKind& kind) {
  const int cause = errno;
  throw Error(fmt::format("{}: {}; {}", path, std::strerror(cause),
                          cause == EACCES ? "run as a user who may read it"
                                          : fmt::format("give the path of {}", kind.name)));
}

[[noreturn]] void fail_to_decode(const std::string& name) {
  throw Error(name + ": not a text file; check the path, or save the file as UTF-8");
}

// iconv takes the byte order from the mark.
std::string from_utf16(std::string bytes, const std::string& name) {
  const std::unique_ptr<void, int (*)(iconv_t)> converter(iconv_open("UTF-8", "UTF-16"),
                                                          iconv_close);
  std::string text(bytes.size() / 2 * 3, '\0');
  char* from = bytes.data();
  char* to = text.data();
  size_t unread = bytes.size();
  size_t room = text.size();
  iconv(converter.get(), &from, &unread, &to, &room);
  if (unread != 0) fail_to_decode(name);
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

// In blocks, since a pipe has no size.
std::string read_text_file(const std::string& path, const TextFileKind& kind) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "rbe"), std::fclose);
  struct stat status{};
  if (!file || fstat(fileno(file.get()), &status) != 0) fail_to_read(path, kind);
  std::string bytes;
  if (S_ISREG(status.st_mode)) {
    check_size(status.st_size, path, kind);
    bytes.reserve(status.st_size);
  }
  for (std::array<char, 64 << 10> block; std::feof(file.get()) == 0;) {
    bytes.append(block.data(), std::fread(block.data(), 1, block.size(), file.get()));
    if (std::ferror(file.get()) != 0) fail_to_read(path, kind);
    check_size(bytes.size(), path, kind);
  }
  return decode_text(std::move(bytes), path);
}

std::string decode_text(std::string bytes, const std::string& name) {
  const bool is_utf16 = bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff");
  std::string text = is_utf16 ? from_utf16(std::move(bytes), name) : std::move(bytes);
  text.erase(0, text.size() - without_byte_order_mark(text).size());
  make_line_ends_plain(text);
  return text;
}

bool file_exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

void check_size(size_t bytes, const std::string& name, const TextFileKind& kind) {
  if (bytes > kind.max_bytes) throw Error(fmt::format("{}: {}", name, kind.if_too_large));
}

void refuse_zero_bytes(std::string_view text, const std::string& name) {
  if (text.find('\0') != std::string_view::npos) fail_to_decode(name);
}

}  // namespace leasehold

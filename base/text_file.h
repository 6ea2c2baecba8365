#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace leasehold {

// What a file is expected to be, for its limit and its errors.
struct TextFileKind {
  std::string_view name;  // "a lease file"
  size_t max_bytes;
  std::string_view if_too_large;  // the limit in words, and what to do
};

// As UTF-8 with plain line ends and no byte order mark. A file is UTF-8 unless it begins with the
// mark of UTF-16. Throws Error.
std::string read_text_file(const std::string& path, const TextFileKind& kind);

// The same for a file's bytes, which `name` stands for in errors.
std::string decode_text(std::string bytes, const std::string& name);

bool file_exists(const std::string& path);

// These throw Error.
void check_size(size_t bytes, const std::string& name, const TextFileKind& kind);
void refuse_zero_bytes(std::string_view text, const std::string& name);

}  // namespace leasehold

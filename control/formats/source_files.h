#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "base/error.h"

namespace leasehold::formats {

// Of blocks, brackets and parentheses.
inline constexpr unsigned max_nesting = 64;

struct SourceLocation {
  std::string_view file;  // the name lives in SourceFiles
  unsigned line = 0;

  auto operator<=>(const SourceLocation&) const = default;
};

// A file that its own server would refuse too. It ends the import.
[[noreturn]] void fail(SourceLocation place, const std::string& cause, const std::string& remedy);

// "file:line: text"
std::string located(SourceLocation place, const std::string& text);

// How the files are reached, and those that they include. Both throw Error.
struct FileSystem {
  std::function<std::string(const std::string& path)> read;
  std::function<std::vector<std::string>(const std::string& directory)> list;  // its files' names
};

struct SourceFile {
  std::string_view name;
  std::string text;
  unsigned depth = 0;  // of includes
};

// Reads the files of one import, within limits that hold for all of them together.
class SourceFiles {
 public:
  explicit SourceFiles(const FileSystem& system) : system_(system) {}

  SourceFile open(const std::string& path);
  // A relative path is looked for beside `from`, and then in the working directory.
  SourceFile include(const SourceFile& from, unsigned line, const std::string& path);
  // The paths of a directory's files, in order.
  std::vector<std::string> list(const SourceFile& from, unsigned line,
                                const std::string& directory);

 private:
  const FileSystem& system_;
  std::set<std::string> names_;
  size_t opened_ = 0;
  size_t bytes_ = 0;
};

}  // namespace leasehold::formats

#pragma once

#include <set>

#include "tools/import/import.h"
#include "tools/import/notes.h"

namespace leasehold::importer {

// Of blocks, brackets and parentheses.
inline constexpr unsigned max_nesting = 64;

struct File {
  std::string_view name;
  std::string text;
  unsigned depth = 0;  // of includes
};

// Reads the files of one import, within limits that hold for all of them together.
class Files {
 public:
  explicit Files(const FileSystem& system) : system_(system) {}

  File open(const std::string& path);
  // A relative path is looked for beside `from`, and then in the working directory.
  File include(const File& from, unsigned line, const std::string& path);
  // The paths of a directory's files, in order.
  std::vector<std::string> list(const File& from, unsigned line, const std::string& directory);

 private:
  const FileSystem& system_;
  std::set<std::string> names_;
  size_t opened_ = 0;
  size_t bytes_ = 0;
};

}  // namespace leasehold::importer

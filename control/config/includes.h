#pragma once

#include <string>

#include "base/error.h"

namespace leasehold::config {

// The main file could be read, but not all that it includes.
class IncludeError : public Error {
 public:
  IncludeError(const Error& cause, std::string main_text)
      : Error(cause), main_text_(std::move(main_text)) {}

  // It holds the tables that a process starts with, since no included file may.
  const std::string& main_text() const { return main_text_; }

 private:
  std::string main_text_;
};

// The text of the file at `path`, with its `include` made a comment, and then the tables of the
// files which that names, each with a mark of origin_marks.h. A text without `include` is returned
// as it is. Throws IncludeError.
std::string with_includes(std::string text, const std::string& path);

// The text for parse_settings(), which a fault in an included file does not keep from being read.
std::string read_settings_text(const std::string& path);

}  // namespace leasehold::config

#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/line_origins.h"

namespace leasehold::config {

// Thrown by whatever reads one value, and caught before the next value is read.
class ConfigError : public Error {
 public:
  ConfigError(unsigned line, const std::string& cause, const std::string& remedy)
      : Error(cause + "; " + remedy), line_(line) {}

  unsigned line() const { return line_; }

 private:
  unsigned line_;
};

// The document passes one of size_limits.h. Unlike a ConfigError, that ends the reading.
class LimitExceeded : public Error {
 public:
  LimitExceeded(unsigned line, const std::string& cause, const std::string& remedy)
      : Error(cause + "; " + remedy), line_(line) {}

  unsigned line() const { return line_; }

 private:
  unsigned line_;
};

// Everything that is wrong with one document.
class Diagnostics {
 public:
  Diagnostics() = default;
  explicit Diagnostics(LineOrigins origins) : origins_(std::move(origins)) {}

  // For a message that points to a second line: "line 12", or "line 12 of racks/7.toml".
  std::string name_of_line(unsigned line) const { return origins_.name(line); }

  void error(unsigned line, const std::string& cause, const std::string& remedy);
  // An error that an earlier release let pass, and that a stored file may therefore have.
  void tolerable_error(unsigned line, const std::string& cause, const std::string& remedy) {
    ++tolerable_errors_;
    error(line, cause, remedy);
  }
  void warning(unsigned line, const std::string& cause, const std::string& remedy);

  // Returns whether `step` ended without a ConfigError.
  template <class Step>
  bool attempt(Step step) {
    try {
      step();
      return true;
    } catch (const ConfigError& error) {
      errors_.add(error.line(), error.what());
      return false;
    }
  }

  size_t error_count() const { return errors_.count(); }
  bool are_errors_tolerable() const { return tolerable_errors_ == error_count(); }
  size_t warning_count() const { return warnings_.count(); }
  // There are so many errors that looking for more would only keep the user waiting.
  bool is_full() const { return errors_.count() >= max_sought; }

  // "file:line: cause; remedy" in line order. An empty file name leaves the place out.
  std::vector<std::string> errors(std::string_view file_name) const;
  std::vector<std::string> warnings(std::string_view file_name) const;

 private:
  static constexpr size_t max_shown = 100;
  static constexpr size_t max_sought = 2000;

  // Counts all, but keeps only the first few.
  class Notes {
   public:
    void add(unsigned line, std::string text);
    size_t count() const { return count_; }
    std::vector<std::string> listed(std::string_view file_name, const LineOrigins& origins) const;

   private:
    std::multimap<unsigned, std::string> by_line_;
    size_t count_ = 0;
  };

  LineOrigins origins_;
  Notes errors_;
  Notes warnings_;
  size_t tolerable_errors_ = 0;
};

}  // namespace leasehold::config

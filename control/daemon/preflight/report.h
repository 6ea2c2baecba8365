#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace leasehold::daemon::preflight {

// The server starts despite a warning.
enum class Severity : uint8_t { ok, warning, failure };

using Commands = std::vector<std::string>;

struct Finding {
  Severity severity;
  std::string topic;
  std::string text;
  Commands commands;  // for root's shell; none if it takes another setting or other hardware
};

// Findings, in the order in which their commands must run.
class Report {
 public:
  void add(Severity severity, std::string topic, std::string text, Commands commands = {});
  void pass(std::string topic, std::string text);
  void warn(std::string topic, std::string text, Commands commands = {});
  void fail(std::string topic, std::string text, Commands commands = {});

  const std::vector<Finding>& findings() const { return findings_; }
  bool passed() const;
  // Commands, and nothing else, are on indented lines.
  std::string text() const;

 private:
  std::vector<Finding> findings_;
};

// One word for a POSIX shell, whatever `text` holds.
std::string shell_word(std::string_view text);

// The command that writes a line to a file.
std::string write_command(std::string_view line, const std::string& file);

std::string joined(const std::vector<std::string>& words, std::string_view separator);

// "1 core", "2 cores"
std::string counted(uint64_t count, std::string_view noun);

}  // namespace leasehold::daemon::preflight

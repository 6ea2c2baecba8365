#include "control/daemon/preflight/report.h"

#include <fmt/core.h>

#include <algorithm>

namespace leasehold::daemon::preflight {
namespace {

std::string_view label(Severity severity) {
  if (severity == Severity::ok) return "ok";
  return severity == Severity::warning ? "warning" : "FAILED";
}

bool is_control(unsigned char byte) { return byte < ' ' || byte == 0x7f; }

bool is_plain(char byte) {
  return std::isalnum(static_cast<unsigned char>(byte)) != 0 ||
         std::string_view("+,-./:_").find(byte) != std::string_view::npos;
}

}  // namespace

void Report::add(Severity severity, std::string topic, std::string text, Commands commands) {
  // A line break in a name must not make the rest of a sentence look like a command.
  std::ranges::replace_if(text, is_control, '?');
  findings_.push_back({severity, std::move(topic), std::move(text), std::move(commands)});
}

void Report::pass(std::string topic, std::string text) {
  add(Severity::ok, std::move(topic), std::move(text));
}

void Report::warn(std::string topic, std::string text, Commands commands) {
  add(Severity::warning, std::move(topic), std::move(text), std::move(commands));
}

void Report::fail(std::string topic, std::string text, Commands commands) {
  add(Severity::failure, std::move(topic), std::move(text), std::move(commands));
}

bool Report::passed() const {
  return std::ranges::count(findings_, Severity::failure, &Finding::severity) == 0;
}

std::string Report::text() const {
  std::string text;
  bool has_commands = false;
  for (const Finding& finding : findings_) {
    text += fmt::format("{:<8} {:<11} {}\n", label(finding.severity), finding.topic, finding.text);
    for (const std::string& command : finding.commands) text += fmt::format("    {}\n", command);
    has_commands |= !finding.commands.empty();
  }
  const auto count = [&](Severity severity, std::string_view noun) {
    return counted(std::ranges::count(findings_, severity, &Finding::severity), noun);
  };
  return fmt::format("{}\n{}, {}.{}\n", text, count(Severity::failure, "failure"),
                     count(Severity::warning, "warning"),
                     has_commands ? " Run the indented commands as root, then check again." : "");
}

std::string shell_word(std::string_view text) {
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return std::string(text);
  std::string word = "'";
  for (const char byte : text) word += byte == '\'' ? R"('\'')" : std::string(1, byte);
  return word + "'";
}

std::string write_command(std::string_view line, const std::string& file) {
  return fmt::format("echo {} > {}", shell_word(line), shell_word(file));
}

std::string joined(const std::vector<std::string>& words, std::string_view separator) {
  std::string text;
  for (const std::string& word : words) text.append(text.empty() ? "" : separator).append(word);
  return text;
}

std::string counted(uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace leasehold::daemon::preflight

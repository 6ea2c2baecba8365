#pragma once

#include <fmt/core.h>

#include <functional>

// Lines on standard error, for control threads only.

namespace leasehold::log {

enum class Level : uint8_t { debug, info, warning, error };

void set_level(const std::string& name);
// Each line of the text is logged by itself.
void write(Level level, std::string_view text);

// While this lives, the function gets all that is logged. For a program with one thread.
class Diversion {
 public:
  using Receiver = std::function<void(Level, std::string_view text)>;

  explicit Diversion(Receiver receiver);
  Diversion(const Diversion&) = delete;
  ~Diversion();
};

template <class... Args>
void debug(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::debug, fmt::format(format, std::forward<Args>(args)...));
}

template <class... Args>
void info(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::info, fmt::format(format, std::forward<Args>(args)...));
}

template <class... Args>
void warning(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::warning, fmt::format(format, std::forward<Args>(args)...));
}

template <class... Args>
void error(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::error, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace leasehold::log

#include "control/sys/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/ansicolor_sink.h>

#include <array>
#include <cstdlib>

namespace leasehold::log {
namespace {

spdlog::logger& logger() {
  static spdlog::logger instance = [] {
    spdlog::logger made("leasehold", std::make_shared<spdlog::sinks::ansicolor_stderr_sink_mt>());
    // The systemd journal adds the time itself.
    const bool journal = std::getenv("JOURNAL_STREAM") != nullptr;
    made.set_pattern(journal ? "%l: %v" : "%Y-%m-%dT%H:%M:%S.%eZ %^%l%$: %v",
                     spdlog::pattern_time_type::utc);
    return made;
  }();
  return instance;
}

Diversion::Receiver diverted_to;

}  // namespace

Diversion::Diversion(Receiver receiver) { diverted_to = std::move(receiver); }

Diversion::~Diversion() { diverted_to = nullptr; }

void set_level(const std::string& name) { logger().set_level(spdlog::level::from_str(name)); }

void write(Level level, std::string_view text) {
  if (diverted_to) return diverted_to(level, text);
  constexpr std::array levels{spdlog::level::debug, spdlog::level::info, spdlog::level::warn,
                              spdlog::level::err};
  while (!text.empty()) {
    const size_t end = std::min(text.find('\n'), text.size());
    logger().log(levels.at(static_cast<size_t>(level)), "{}", text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
}

}  // namespace leasehold::log

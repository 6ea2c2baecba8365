#include "tools/leasectl/until.h"

#include <csignal>

#include "control/config/values.h"

namespace leasehold::leasectl {
namespace {

volatile std::sig_atomic_t is_interrupted = 0;

std::optional<Seconds> duration_in(std::string_view text) {
  try {
    return config::as_duration({.kind = config::Node::Kind::text, .text = std::string(text)});
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

Parameter Until::parameter() {
  return {"--for", "DURATION", "End after this time, such as 90s or 10m, instead of at Ctrl-C",
          [](std::string_view text) { return duration_in(text).has_value(); }};
}

Until::Until(const Invocation& invocation) {
  if (const auto given = invocation.arguments.find("for"); given != invocation.arguments.end())
    end_ = std::chrono::steady_clock::now() +
           std::chrono::seconds(duration_in(given->second).value_or(0));
  // A second signal ends the process at once.
  struct sigaction action{};
  action.sa_handler = [](int) { is_interrupted = 1; };
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);
}

bool Until::has_come() const {
  return is_interrupted != 0 || std::chrono::steady_clock::now() >= end_;
}

}  // namespace leasehold::leasectl

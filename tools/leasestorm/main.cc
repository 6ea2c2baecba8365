#include <fmt/core.h>

#include <csignal>

#include "tools/leasestorm/run.h"

namespace leasehold::storm {
namespace {

enum ExitStatus { done, violated, unusable, unanswered };

std::atomic<bool> interrupted;

ExitStatus storm(const Settings& settings) {
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, [](int) { interrupted = true; });
  const RunResult outcome = run(settings, interrupted);
  fmt::print("{}", settings.json ? to_json(outcome) : to_text(outcome));

  if (outcome.tally.violation_count() > 0) return violated;
  if (outcome.tally.received > 0 || interrupted) return done;
  fmt::print(stderr, "leasestorm: nothing answered on {}; check that the server runs, and has {}\n",
             settings.interface,
             settings.plan.relayed() ? "the links' subnets and a route to them"
                                     : "free addresses for this network");
  return unanswered;
}

}  // namespace
}  // namespace leasehold::storm

int main(int argc, char** argv) {
  using namespace leasehold::storm;
  try {
    const auto settings = parse_command_line(argc, argv);
    return settings ? storm(*settings) : done;
  } catch (const std::exception& error) {
    fmt::print(stderr, "leasestorm: {}\n", error.what());
    return unusable;
  }
}

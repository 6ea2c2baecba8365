#include <nlohmann/json.hpp>

#include "control/events/lease_news.h"
#include "control/events/program.h"
#include "control/events/sink.h"

namespace leasehold::events {
namespace {

// Each is a placeholder and a variable for every event, and empty where the event lacks it.
constexpr std::string_view fields[] = {
    "stream",       "seq",      "time",           "type",  "address",    "prefix-length",
    "mac",          "state",    "ends",           "host",  "hostname",   "client-id",
    "duid",         "iaid",     "config-version", "relay", "circuit-id", "remote-id",
    "vendor-class", "draining", "last-event"};

std::string variable_for(std::string_view field) {
  std::string name = "LEASEHOLD_";
  for (const unsigned char letter : field)
    name += letter == '-' ? '_' : static_cast<char>(std::toupper(letter));
  return name;
}

// One pass, so that braces in a client's text stay as they are. So do braces around any other word.
std::string expanded(std::string_view pattern, const Json& event) {
  std::string text;
  while (!pattern.empty()) {
    const size_t close = pattern.front() == '{' ? pattern.find('}') : std::string_view::npos;
    const std::string_view name =
        close == std::string_view::npos ? "" : pattern.substr(1, close - 1);
    const bool is_field = std::ranges::count(fields, name) != 0;
    text += is_field ? field_text(event, name) : std::string(1, pattern.front());
    pattern.remove_prefix(is_field ? close + 1 : 1);
  }
  return text;
}

class ExecSink final : public Sink {
 public:
  explicit ExecSink(NotifyConfig config) : config_(std::move(config)) {}

  void deliver(std::span<const Json> events, const std::stop_token& stop) override {
    const Json& event = events.front();
    Program program{.arguments = {config_.target},
                    .variables = {{"LEASEHOLD_CONSUMER", config_.name}},
                    .input = api::to_text(event) + '\n'};
    for (const std::string& argument : config_.arguments)
      program.arguments.push_back(expanded(argument, event));
    for (const std::string_view field : fields)
      program.variables[variable_for(field)] = field_text(event, field);
    program.run(std::chrono::seconds(config_.timeout), stop);
  }

 private:
  NotifyConfig config_;
};

}  // namespace

std::unique_ptr<Sink> exec_sink(const NotifyConfig& config) {
  return std::make_unique<ExecSink>(config);
}

}  // namespace leasehold::events

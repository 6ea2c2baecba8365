#include <nlohmann/json.hpp>

#include "control/services/events/sink.h"
#include "control/sys/program.h"

namespace leasehold::services {
namespace {

// Each is a placeholder and a variable for every event, and empty where the event lacks it.
constexpr std::string_view event_fields[] = {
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

// Empty for a null.
std::string field_text(const Json& event, std::string_view field) {
  const auto value = event.find(field);
  if (value == event.end() || value->is_null()) return "";
  return value->is_string() ? value->get<std::string>() : to_text(*value);
}

// One pass, so that braces in a client's text stay as they are. So do braces around any other word.
std::string expanded(std::string_view pattern, const Json& event) {
  std::string text;
  while (!pattern.empty()) {
    const size_t close = pattern.front() == '{' ? pattern.find('}') : std::string_view::npos;
    const std::string_view name =
        close == std::string_view::npos ? "" : pattern.substr(1, close - 1);
    const bool is_field = std::ranges::count(event_fields, name) != 0;
    text += is_field ? field_text(event, name) : std::string(1, pattern.front());
    pattern.remove_prefix(is_field ? close + 1 : 1);
  }
  return text;
}

class ExecSink final : public Sink {
 public:
  ExecSink(config::ExecSinkConfig settings, SinkContext context)
      : settings_(std::move(settings)), context_(std::move(context)) {}

  void deliver(std::span<const LeaseEvent> events, const std::stop_token& stop) override {
    const Json event = to_json(events.front());
    sys::Program program{.arguments = {settings_.program},
                         .variables = {{"LEASEHOLD_CONSUMER", context_.consumer}},
                         .input = to_text(event) + '\n'};
    for (const std::string& argument : settings_.arguments)
      program.arguments.push_back(expanded(argument, event));
    for (const std::string_view field : event_fields)
      program.variables[variable_for(field)] = field_text(event, field);
    program.run(context_.timeout, stop);
  }

 private:
  const config::ExecSinkConfig settings_;
  const SinkContext context_;
};

}  // namespace

std::unique_ptr<Sink> new_sink(const config::ExecSinkConfig& settings, const SinkContext& context) {
  return std::make_unique<ExecSink>(settings, context);
}

}  // namespace leasehold::services

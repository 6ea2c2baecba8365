#include <map>
#include <nlohmann/json.hpp>

#include "control/services/events/sink.h"
#include "control/sys/program.h"

namespace leasehold::services {
namespace {

// A hook cannot tell which fields its event will have, so these are empty where it lacks them. A
// test holds the list against the Event of docs/openapi.json.
constexpr std::string_view known_fields[] = {
    "stream",       "seq",      "time",           "type",  "address",    "prefix-length",
    "mac",          "state",    "ends",           "host",  "hostname",   "client-id",
    "duid",         "iaid",     "config-version", "relay", "circuit-id", "remote-id",
    "vendor-class", "draining", "last-event",     "stage", "by",         "conflict",
    "author",       "action",   "object",         "detail"};

using FieldTexts = std::map<std::string, std::string, std::less<>>;

// Whatever the event has is passed on, be it known or not. A null is empty too.
FieldTexts texts_of(const Json& event) {
  FieldTexts fields;
  for (const std::string_view name : known_fields) fields.emplace(name, "");
  for (const auto& [name, value] : event.items())
    fields[name] = value.is_null()     ? ""
                   : value.is_string() ? value.get<std::string>()
                                       : to_text(value);
  return fields;
}

std::string variable_for(std::string_view field) {
  std::string name = "LEASEHOLD_";
  for (const unsigned char letter : field)
    name += letter == '-' ? '_' : static_cast<char>(std::toupper(letter));
  return name;
}

// One pass, so that braces in a client's text stay as they are. So do braces around any other word.
std::string expanded(std::string_view pattern, const FieldTexts& fields) {
  std::string text;
  while (!pattern.empty()) {
    const size_t close = pattern.front() == '{' ? pattern.find('}') : std::string_view::npos;
    const std::string_view name =
        close == std::string_view::npos ? "" : pattern.substr(1, close - 1);
    const auto field = fields.find(name);
    const bool is_field = field != fields.end();
    text += is_field ? field->second : std::string(1, pattern.front());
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
    const FieldTexts fields = texts_of(event);
    sys::Program program{.arguments = {settings_.program},
                         .variables = {{"LEASEHOLD_CONSUMER", context_.consumer}},
                         .input = to_text(event) + '\n'};
    for (const std::string& argument : settings_.arguments)
      program.arguments.push_back(expanded(argument, fields));
    for (const auto& [name, text] : fields) program.variables[variable_for(name)] = text;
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

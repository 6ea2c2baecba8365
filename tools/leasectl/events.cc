#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "tools/leasectl/commands.h"
#include "tools/leasectl/lines.h"
#include "tools/leasectl/output.h"

namespace leasehold::leasectl {
namespace {

class EventPrinter {
 public:
  explicit EventPrinter(bool json) : json_(json) {}

  void add(const Json& event) {
    if (json_) return fmt::print("{}\n", to_text(event));
    table_.add({to_text(event.at("seq")), cell(event, "time"), cell(event, "type"),
                leased_text(event), cell(event, "mac"), cell(event, "host"), note_on(event)});
  }

  void flush() {
    if (!json_) table_.print();
    flush_output();
  }

 private:
  static std::string note_on(const Json& event) {
    if (event.at("type") == "applied") return "version " + cell(event, "config-version");
    if (event.at("type") == "changed")
      return fmt::format("{} {} {}", cell(event, "author"), cell(event, "action"),
                         cell(event, "object"));
    if (event.at("state") == "none") return event.value("conflict", false) ? "conflict" : "";
    if (event.at("state") == "ended") return event.value("draining", false) ? "was draining" : "";
    return event.at("ends").is_null() ? "for ever" : "until " + cell(event, "ends");
  }

  bool json_;
  TextTable table_{{{"SEQ", TextTable::Align::right},
                    {"TIME"},
                    {"TYPE"},
                    {"ADDRESS"},
                    {"MAC"},
                    {"HOST"},
                    {"NOTE"}}};
};

void list_events(const Invocation& invocation, http::Fields query, EventPrinter& printer) {
  query["limit"] = "10000";
  while (true) {
    const Json page = invocation.get("/v1/events", query);
    for (const Json& event : page.at("events")) printer.add(event);
    printer.flush();
    if (page.at("next").is_null()) return;
    query["stream"] = page.at("stream");
    query["after"] = to_text(page.at("next"));
  }
}

// It ends only when the server does, which is a failure: events may follow.
[[noreturn]] void follow_events(const Invocation& invocation, http::Fields query,
                                EventPrinter& printer) {
  Lines lines;
  invocation.send({.path = "/v1/events", .query = std::move(query)}, [&](std::string_view bytes) {
    for (const std::string& line : lines.completed_by(bytes)) {
      const Json event = Json::parse(line);
      if (event.contains("error")) {
        printer.flush();
        throw Error(event.at("error").get<std::string>());
      }
      printer.add(event);
    }
    printer.flush();
    return true;
  });
  throw Error("the server has stopped; carry on with --after and the last number");
}

int run_events(const Invocation& invocation) {
  EventPrinter printer(invocation.json);
  if (invocation.arguments.contains("follow"))
    follow_events(invocation, invocation.arguments, printer);
  list_events(invocation, invocation.arguments, printer);
  return exit_done;
}

}  // namespace

Command events_command() {
  return {"events",
          "List what has happened, the oldest first",
          {{"--after", "SEQ", "Only those after this number", is_number},
           {"--type", "TYPES", "Only these types, such as expired,released"},
           {"--stream", "ID",
            "Fail if the server's events belong to another stream, as after a restore"},
           {.name = "--follow", .help = "Wait for more", .kind = Parameter::Kind::flag}},
          run_events};
}

}  // namespace leasehold::leasectl

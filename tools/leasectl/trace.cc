#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/address.h"
#include "tools/leasectl/commands.h"
#include "tools/leasectl/lines.h"
#include "tools/leasectl/output.h"
#include "tools/leasectl/pcapng.h"
#include "tools/leasectl/until.h"

namespace leasehold::leasectl {
namespace {

// "request 10.0.0.100 for server 10.0.0.1"
std::string gist_of(const Json& message) {
  constexpr std::pair<const char*, const char*> telling[] = {{"address", " "},
                                                             {"requested-address", " "},
                                                             {"client-address", " from "},
                                                             {"boot-file", " boot "},
                                                             {"status", " "},
                                                             {"message", ": "}};
  if (message.is_null()) return "a frame";
  std::string text = cell(message, "type");
  const Json& fields = message.at("fields");
  for (const auto& [name, lead] : telling) {
    if (fields.contains(name)) text += lead + cell(fields, name);
  }
  return text;
}

std::string decision_of(const Json& record) {
  const Json& request = record.at("request");
  std::string reply = record.at("reply").is_null() ? "no reply" : gist_of(record.at("reply"));
  if (record.at("reason").is_null()) return reply;
  const std::string rival = record.at("reason") == "other-server" && !request.is_null()
                                ? " It named " + cell(request.at("fields"), "server-id") + "."
                                : "";
  return fmt::format("{} ({}): {}{}",
                     record.at("request-frame").is_null() ? "not sent: " + reply : reply,
                     cell(record, "reason"), cell(record, "meaning"), rival);
}

void print_fields(const Json& message, char direction) {
  if (message.is_null()) return;
  for (const auto& [name, value] : message.at("fields").items())
    fmt::print("    {} {} = {}\n", direction, name, cell(message.at("fields"), name));
}

void print_exchange(const Json& record, bool in_full) {
  if (record.at("missed") != 0)
    fmt::print("({} came too fast to be shown)\n", counted(record.at("missed"), "request"));
  const Json& request = record.at("request");
  std::string who = cell(record, "mac");
  if (!record.at("host").is_null()) who += " (" + cell(record, "host") + ")";
  if (!request.is_null() && request.at("fields").contains("relay"))
    who += " via " + cell(request.at("fields"), "relay");
  fmt::print("{}.{:03}  {}  {} -> {}\n", cell(record, "time").substr(11, 8),
             record.at("unix-time-ms").get<int64_t>() % 1000, who, gist_of(request),
             decision_of(record));
  if (!in_full) return;
  print_fields(request, '>');
  print_fields(record.at("reply"), '<');
}

void write(PcapngWriter& capture, const Json& record) {
  for (const char* key : {"request-frame", "reply-frame"}) {
    if (const auto frame =
            record.at(key).is_null() ? std::nullopt : parse_hex(record.at(key).get<std::string>()))
      capture.write(*frame, record.at("unix-time-ms"), decision_of(record));
  }
}

http::Fields filter_of(const Invocation& invocation) {
  http::Fields filter;
  for (const char* key : {"mac", "host", "subnet", "reason"}) {
    if (invocation.arguments.contains(key)) filter[key] = invocation.arguments.at(key);
  }
  return filter;
}

int run_trace(const Invocation& invocation) {
  const http::Fields& given = invocation.arguments;
  const Until until(invocation);
  uint64_t left = given.contains("count") ? std::stoull(given.at("count")) : UINT64_MAX;
  std::optional<PcapngWriter> capture;
  const auto show = [&](const Json& record) {
    if (capture) return write(*capture, record);
    invocation.json ? fmt::print("{}\n", to_text(record))
                    : print_exchange(record, given.contains("verbose"));
  };
  bool has_begun = false;
  Lines lines;
  invocation.send({.path = "/v1/trace", .query = filter_of(invocation)},
                  [&](std::string_view bytes) {
                    if (!std::exchange(has_begun, true)) {
                      if (given.contains("pcap")) capture.emplace(given.at("pcap"));
                      complain("Tracing. Ctrl-C ends it.");
                    }
                    for (const std::string& line : lines.completed_by(bytes)) {
                      if (left == 0) break;
                      --left;
                      show(Json::parse(line));
                    }
                    flush_output();
                    return left != 0 && !until.has_come();
                  });
  if (left != 0 && !until.has_come()) throw Error("the server has stopped answering clients");
  return exit_done;
}

}  // namespace

Command trace_command() {
  return {
      "trace",
      "Show requests as they come, each with the server's decision",
      {{"--mac", "MAC", "Only this machine's", is_valid<Mac>},
       {"--host", "NAME", "Only this host's"},
       {"--subnet", "CIDR", "Only those from this subnet", is_valid<Prefix>},
       {"--reason", "REASON", "Only those that are dropped for this reason"},
       {.name = "--verbose", .help = "With every field and option", .kind = Parameter::Kind::flag},
       {"--pcap", "FILE", "Write pcapng for Wireshark instead; - is standard output"},
       {"--count", "NUMBER", "End after so many", is_number},
       Until::parameter()},
      run_trace};
}

}  // namespace leasehold::leasectl

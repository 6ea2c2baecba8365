#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "control/config/parse.h"
#include "control/explain/decoded.h"
#include "tools/leasectl/capture.h"
#include "tools/leasectl/commands.h"
#include "tools/leasectl/output.h"

namespace leasehold::leasectl {
namespace {

constexpr size_t max_captured = 20;

bool is_from(Mac mac, const explain::Decoded& request) {
  return request.headers.from.mac == mac || text_of(request.client).ends_with(text_of(mac.octets));
}

// In hex.
std::vector<std::string> requests_in(const std::string& path, std::optional<Mac> mac) {
  std::vector<std::string> frames;
  size_t count = 0;
  Capture capture = Capture::from_file(path);
  while (const auto packet = capture.next()) {
    const std::optional<explain::Decoded> message = explain::decode(packet->frame);
    if (!message || message->is_reply || (mac && !is_from(*mac, *message))) continue;
    if (++count <= max_captured) frames.push_back(to_hex(packet->frame));
  }
  if (count == 0)
    throw Error(fmt::format("{} holds no well-formed DHCP request{}", path,
                            mac ? " from " + to_string(*mac) : ""));
  if (count > max_captured)
    complain(fmt::format("These are the first {} of {}; --mac picks one machine's.", max_captured,
                         counted(count, "request")));
  return frames;
}

void print_explanation(const Json& explanation) {
  TextTable table({{}, {}});
  for (const Json& step : explanation.at("steps")) {
    std::string source = step.at("key").is_null() ? "" : cell(step, "key");
    if (!step.at("line").is_null())
      source += fmt::format(", {}:{}", cell(step, "file"), to_text(step.at("line")));
    table.add(
        {cell(step, "topic"), cell(step, "text") + (source.empty() ? "" : "  [" + source + "]")});
  }
  table.print();
  fmt::print("\n{}\n", cell(explanation, "outcome"));
}

http::HttpRequest request_of(const Invocation& invocation) {
  http::HttpRequest request{.path = "/v1/explain", .query = invocation.arguments};
  request.query.erase("pcap");
  if (const auto path = request.query.extract("config")) {
    request.method = "POST";
    request.body = config::read_config_file(path.mapped());
    request.query["file"] = path.mapped();
  }
  return request;
}

int run_explain(const Invocation& invocation) {
  const http::Fields& given = invocation.arguments;
  if (!given.contains("mac") && !given.contains("pcap")) {
    complain("leasectl: explain needs --mac or --pcap; see leasectl explain --help");
    return exit_usage;
  }
  http::HttpRequest request = request_of(invocation);
  if (!given.contains("pcap")) {
    (invocation.json ? print_json : print_explanation)(invocation.send(request));
    return exit_done;
  }
  Json all = Json::array();
  for (const std::string& frame : requests_in(
           given.at("pcap"), given.contains("mac") ? Mac::parse(given.at("mac")) : std::nullopt)) {
    request.query["frame"] = frame;
    all.push_back(invocation.send(request));
    if (invocation.json) continue;
    fmt::print("{}", all.size() > 1 ? "\n\n" : "");
    print_explanation(all.back());
  }
  if (invocation.json) print_json(all);
  return exit_done;
}

}  // namespace

Command explain_command() {
  return {
      "explain",
      "Tell step by step what a machine would get, and why; changes nothing",
      {{"--mac", "MAC", "The machine", is_valid<Mac>},
       {"--subnet", "CIDR", "The machine's subnet; by default it asks as it last did",
        is_valid<Prefix>},
       {"--relay", "ADDRESS", "The address of the relay that forwards its request",
        is_valid<Address>},
       {"--arch", "ARCH",
        "Ask as firmware of this architecture: bios, uefi-x64, http-x64 and so on, or a number"},
       {.name = "--ipxe", .help = "It is iPXE", .kind = Parameter::Kind::flag},
       {"--vendor-class", "TEXT", "Its vendor class"},
       {"--circuit-id", "TEXT", "The switch port that its relay names, with \\xNN for any byte"},
       {"--remote-id", "TEXT", "The switch that its relay names"},
       {"--pcap", "FILE", "Explain the requests of a capture instead"},
       {"--config", "FILE", "As if this file were applied"}},
      run_explain};
}

}  // namespace leasehold::leasectl

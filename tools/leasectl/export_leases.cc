#include <nlohmann/json.hpp>

#include "base/text.h"
#include "control/formats/registry.h"
#include "tools/leasectl/commands.h"
#include "tools/leasectl/output.h"

namespace leasehold::leasectl {
namespace {

constexpr std::chrono::minutes timeout{5};

bool is_export_format(std::string_view name) {
  return formats::parse_format(name) || normalized(name) == "json";
}
bool is_family(std::string_view text) { return text == "4" || text == "6"; }

int run_export_leases(const Invocation& invocation) {
  http::HttpRequest request{.path = "/v1/leases/export", .query = invocation.arguments};
  if (invocation.json) request.query.emplace("to", "json");
  if (const auto ids = invocation.lists.find("subnet-id"); ids != invocation.lists.end()) {
    for (const std::string& id : ids->second) request.query["subnet-ids"] += id + ',';
  }
  const http::HttpResponse response =
      invocation.exchange(request, timeout, [](std::string_view piece) {
        return std::fwrite(piece.data(), 1, piece.size(), stdout) == piece.size();
      });
  if (!response.ok()) {
    const Json answer = Json::parse(response.body, nullptr, false);
    throw Error(answer.contains("error")
                    ? cell(answer, "error")
                    : invocation.socket + ": the answer is not Leasehold's; check --socket");
  }
  if (const auto note = response.headers.find("leasehold-left-out"); note != response.headers.end())
    complain("warning: left out: " + note->second);
  return exit_done;
}

}  // namespace

Command export_leases_command() {
  return {"export-leases",
          "Print every lease as another server's lease file, JSON or CSV",
          {{"--to", "FORMAT", "dhcpd, dnsmasq, kea, json or csv (the default)", is_export_format},
           {"--family", "FAMILY", "4 or 6; dhcpd and Kea have a file for each", is_family},
           {"--subnet-id", "CIDR=ID", "Kea's id of a subnet, unless they count from 1 in order",
            nullptr, Parameter::Kind::list}},
          run_export_leases};
}

}  // namespace leasehold::leasectl

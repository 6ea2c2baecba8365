#include <nlohmann/json.hpp>

#include "base/address.h"
#include "control/formats/csv/columns.h"
#include "tools/leasectl/commands.h"
#include "tools/leasectl/outcome.h"
#include "tools/leasectl/pages.h"

namespace leasehold::leasectl {
namespace {

std::string path_of(const Invocation& invocation) {
  return "/v1/hosts/" + http::percent_encoded(invocation.arguments.at("name"));
}

int list(const Invocation& invocation) {
  print_pages(invocation, {"/v1/hosts",
                           "hosts",
                           {{"NAME", "name"},
                            {"MACS", "macs"},
                            {"ADDRESSES", "addresses"},
                            {"BOOT", "boot"},
                            {"SOURCE", "source"}}});
  return exit_done;
}

// `trace` prints the bytes that are no text as \xNN.
Json text_or_hex(const std::string& printed) {
  const std::string bytes = formats::unescaped(printed, "\\x");
  return bytes == printed ? Json(printed) : Json{{"hex", to_hex(bytes_of(bytes))}};
}

// Each option is the key of [[host]] that has its name.
int add(const Invocation& invocation) {
  Json host = Json::object();
  for (const auto& [key, values] : invocation.lists) host[key] = values;
  for (const auto& [key, value] : invocation.arguments) {
    if (key != "on-removal") host[key] = key == "ignore" ? Json(true) : Json(value);
  }
  if (host.contains("remote-id")) host["remote-id"] = text_or_hex(host["remote-id"]);
  if (host.contains("circuit-id")) {
    for (Json& port : host["circuit-id"]) port = text_or_hex(port);
  }
  const Json outcome = invocation.send({.method = "PUT",
                                        .path = path_of(invocation),
                                        .query = on_removal_of(invocation),
                                        .body = to_text(host)});
  return report_change(invocation, outcome, "Stored the host");
}

int remove(const Invocation& invocation) {
  const Json outcome = invocation.send(
      {.method = "DELETE", .path = path_of(invocation), .query = on_removal_of(invocation)});
  return report_change(invocation, outcome, "Removed the host");
}

int boot(const Invocation& invocation) {
  const auto profile = invocation.arguments.find("profile");
  const Json body{
      {"profile", profile != invocation.arguments.end() ? Json(profile->second) : Json()}};
  const Json outcome = invocation.send(
      {.method = "PUT", .path = path_of(invocation) + "/boot", .body = to_text(body)});
  return report_change(invocation, outcome, "Switched the host's boot profile");
}

}  // namespace

std::vector<Command> host_commands() {
  constexpr auto list_of = Parameter::Kind::list;
  const Parameter name{"name", "NAME", "The host's name"};
  return {
      {"hosts", "List the known hosts", {}, list},
      {"host add",
       "Store a host, or replace the stored one of that name",
       {name,
        {"--mac", "MAC", "Its MACs", is_valid<Mac>, list_of},
        {"--address", "ADDRESS", "Addresses to reserve for it", is_valid<Address>, list_of},
        {"--prefix", "PREFIX", "Delegated prefixes to reserve for it", is_valid<Prefix>, list_of},
        {"--client-id", "HEX", "Its client-ids or DUIDs", nullptr, list_of},
        {"--uuid", "UUID", "Its SMBIOS UUIDs", nullptr, list_of},
        {"--circuit-id", "TEXT", "Its switch ports, with \\xNN for any byte", nullptr, list_of},
        {"--remote-id", "TEXT", "The switch that they are on"},
        {"--relay", "ADDRESS", "The relays that they are behind", is_valid<Address>, list_of},
        {"--boot", "PROFILE", "Its boot profile"},
        {"--ignore", "", "Never answer it", nullptr, Parameter::Kind::flag},
        {"--lease-time", "DURATION", "The lease time, in place of its subnet's"},
        on_removal_parameter()},
       add},
      {"host boot",
       "Switch what a host boots; \"disk\" gives it no boot file",
       {name,
        {"profile", "PROFILE",
         "The boot profile; without one, the host returns to its configured profile", nullptr,
         Parameter::Kind::optional_value}},
       boot},
      {"host remove", "Delete a stored host", {name, on_removal_parameter()}, remove},
  };
}

}  // namespace leasehold::leasectl

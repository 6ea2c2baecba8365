#include <nlohmann/json.hpp>

#include "base/address.h"
#include "control/config/label_selector.h"
#include "control/formats/csv/columns.h"
#include "tools/leasectl/commands.h"
#include "tools/leasectl/outcome.h"
#include "tools/leasectl/pages.h"

namespace leasehold::leasectl {
namespace {

std::string path_of(const Invocation& invocation) {
  return "/v1/hosts/" + http::percent_encoded(invocation.arguments.at("name"));
}

int list_hosts(const Invocation& invocation) {
  print_pages(invocation,
              {"/v1/hosts",
               "hosts",
               {{"NAME", "name"},
                {"MACS", "macs"},
                {"ADDRESSES", "addresses"},
                {"BOOT", "boot"},
                {"SOURCE", "source"},
                {"ONCE", "boot-once"},
                {"LABELS", "labels"}}},
              invocation.arguments);
  return exit_done;
}

// `trace` prints the bytes that are no text as \xNN.
Json text_or_hex(const std::string& printed) {
  const std::string bytes = formats::unescaped(printed, "\\x");
  return bytes == printed ? Json(printed) : Json{{"hex", to_hex(bytes_of(bytes))}};
}

bool is_label_edit(std::string_view text) {
  return text.find('=') != std::string_view::npos &&
         config::is_label_key(text.substr(0, text.find('=')));
}

Json labels_in(const std::vector<std::string>& assignments) {
  Json labels = Json::object();
  for (const std::string& each : assignments)
    labels[each.substr(0, each.find('='))] = text_or_null(each.substr(each.find('=') + 1));
  return labels;
}

// Each option is the key of [[host]] that has its name.
Json host_in(const Invocation& invocation) {
  Json host = Json::object();
  for (const auto& [key, values] : invocation.lists) {
    host[key == "label" ? "labels" : key] = key == "label" ? labels_in(values) : Json(values);
  }
  for (const char* key : {"name", "boot", "lease-time", "remote-id"}) {
    if (invocation.arguments.contains(key)) host[key] = invocation.arguments.at(key);
  }
  if (invocation.arguments.contains("ignore")) host["ignore"] = true;
  if (host.contains("remote-id")) host["remote-id"] = text_or_hex(host["remote-id"]);
  if (host.contains("circuit-id")) {
    for (Json& port : host["circuit-id"]) port = text_or_hex(port);
  }
  return host;
}

int add(const Invocation& invocation) {
  const std::string& name = invocation.arguments.at("name");
  if (Json::parse(to_text(name)) != name) throw Error("the host's name is not UTF-8");
  const char* how = invocation.arguments.contains("replace") ? "add" : "update";
  const Json outcome =
      invocation.send({.method = "POST",
                       .path = "/v1/hosts",
                       .query = change_query(invocation),
                       .body = to_text({{how, Json::array({host_in(invocation)})}})});
  return report_change(invocation, outcome, "Stored the host");
}

http::Fields query_with_label(const Invocation& invocation) {
  http::Fields query = change_query(invocation);
  if (invocation.arguments.contains("label")) query["label"] = invocation.arguments.at("label");
  return query;
}

int remove(const Invocation& invocation) {
  const bool by_name = invocation.arguments.contains("name");
  if (by_name == invocation.arguments.contains("label"))
    return wrong_usage("host remove takes either a NAME or --label");
  const Json outcome = invocation.send({.method = "DELETE",
                                        .path = by_name ? path_of(invocation) : "/v1/hosts",
                                        .query = query_with_label(invocation)});
  return report_change(invocation, outcome, by_name ? "Removed the host" : "Removed the hosts");
}

// With --label, the first word is the profile.
int boot(const Invocation& invocation) {
  const http::Fields& given = invocation.arguments;
  const bool by_label = given.contains("label");
  if (by_label ? given.contains("profile") : !given.contains("name"))
    return wrong_usage("host boot takes either a NAME or --label");
  const auto profile = given.find(by_label ? "name" : "profile");
  Json body{{"profile", profile != given.end() ? Json(profile->second) : Json()}};
  if (given.contains("once") ? profile == given.end() : given.contains("then"))
    return wrong_usage("--once needs a PROFILE, and --then needs --once");
  if (given.contains("once")) body["once"] = true;
  if (given.contains("then")) body["then"] = given.at("then");
  const Json outcome =
      invocation.send({.method = "PUT",
                       .path = by_label ? "/v1/boot" : path_of(invocation) + "/boot",
                       .query = query_with_label(invocation),
                       .body = to_text(body)});
  return report_change(
      invocation, outcome,
      by_label ? "Switched the hosts' boot profile" : "Switched the host's boot profile");
}

}  // namespace

std::vector<Command> host_commands() {
  constexpr auto flag = Parameter::Kind::flag;
  constexpr auto optional_value = Parameter::Kind::optional_value;
  constexpr auto list_of = Parameter::Kind::list;
  const Parameter name{"name", "NAME", "The host's name", is_name, optional_value};
  const Parameter selector{"--label", "SELECTOR",
                           "The hosts with these labels, such as rack=r7,role!=bmc",
                           is_valid<config::LabelSelector>};
  return {
      {"hosts",
       "List the known hosts",
       {selector,
        {"--subnet", "CIDR", "Those with an address in this prefix", is_valid<Prefix>},
        {"--boot", "PROFILE", "Those that have this boot profile now", is_name},
        {"--source", "SOURCE", "Those from the file, the api or dnsmasq"}},
       list_hosts},
      {"host add", "Store a host, or change the given settings of a stored one",
       with_change_parameters(
           {{"name", "NAME", "The host's name"},
            {"--mac", "MAC", "Its MACs", is_valid<Mac>, list_of},
            {"--address", "ADDRESS", "Addresses to reserve for it", is_valid<Address>, list_of},
            {"--prefix", "PREFIX", "Delegated prefixes to reserve for it", is_valid<Prefix>,
             list_of},
            {"--client-id", "HEX", "Its client-ids or DUIDs", nullptr, list_of},
            {"--uuid", "UUID", "Its SMBIOS UUIDs", nullptr, list_of},
            {"--circuit-id", "TEXT", "Its switch ports, with \\xNN for any byte", nullptr, list_of},
            {"--remote-id", "TEXT", "The switch that they are on"},
            {"--relay", "ADDRESS", "The relays that they are behind", is_valid<Address>, list_of},
            {"--boot", "PROFILE", "Its boot profile"},
            {"--ignore", "", "Never answer it", nullptr, flag},
            {"--lease-time", "DURATION", "The lease time, in place of its subnet's"},
            {"--label", "KEY=VALUE", "Its labels; KEY= removes one", is_label_edit, list_of},
            {"--replace", "", "Drop the settings that are not given", nullptr, flag}}),
       add},
      {"host boot",
       "Switch what a host boots; \"disk\" gives it no boot file",
       {name,
        {"profile", "PROFILE",
         "The boot profile; without one, the host returns to its configured profile", is_name,
         optional_value},
        selector,
        {"--once", "", "Only for its next network boot", nullptr, flag},
        {"--then", "PROFILE", "With --once: what it boots afterwards", is_name},
        dry_run_parameter(),
        confirm_parameter()},
       boot},
      {"host remove", "Delete stored hosts", with_change_parameters({name, selector}), remove},
  };
}

}  // namespace leasehold::leasectl

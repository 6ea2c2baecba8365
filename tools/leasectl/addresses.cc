#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/address.h"
#include "tools/leasectl/commands.h"
#include "tools/leasectl/decisions.h"
#include "tools/leasectl/pages.h"

namespace leasehold::leasectl {
namespace {

std::string end_text(const Json& lease) {
  return lease.at("ends").is_null() ? "never" : cell(lease, "ends");
}

int list_observed(const Invocation& invocation) {
  print_pages(invocation, {"/v1/observed",
                           "observed",
                           {{"ADDRESS", "address"},
                            {"MAC", "mac"},
                            {"FIRST SEEN", "first-seen"},
                            {"LAST SEEN", "last-seen"},
                            {"SOURCE", "source"},
                            {"CONFLICT WITH", "conflict-with"}}});
  return exit_done;
}

// "52:54:00:13:2c:8d, host node-1, calls itself ubuntu"
std::string machine_text(const Json& record) {
  std::string text = record.at("mac").is_null() ? "an unknown MAC" : cell(record, "mac");
  if (cell(record, "host") != "-") text += ", host " + cell(record, "host");
  if (cell(record, "hostname") != "-") text += ", calls itself " + cell(record, "hostname");
  return text;
}

void add_lease(TextTable& facts, const Json& lease) {
  const bool has_ended = lease.at("state") == "ended";
  const char* holder = lease.at("state") == "declined" ? "declined by" : "held by";
  facts.add({"", has_ended ? "last held by" : holder, machine_text(lease)});
  for (const char* identifier : {"client-id", "duid"}) {
    if (!lease.at(identifier).is_null()) facts.add({"", identifier, cell(lease, identifier)});
  }
  facts.add({"", has_ended ? "ended" : "ends", end_text(lease)});
}

void add_observation(TextTable& facts, const Json& observation) {
  facts.add({"", "seen at", machine_text(observation)});
  facts.add({"", "first seen", cell(observation, "first-seen")});
  facts.add({"", "last seen",
             fmt::format("{} ({})", cell(observation, "last-seen"), cell(observation, "source"))});
  if (!observation.at("conflict-with").is_null())
    facts.add({"", "conflict", "it is leased to " + cell(observation, "conflict-with")});
}

void print_standing(const Json& standing) {
  fmt::print("{} is {}\n", leased_text(standing), cell(standing, "why"));
  TextTable facts({{}, {}, {}});
  facts.add({"", "place", cell(standing, "where")});
  if (standing.contains("lease")) add_lease(facts, standing.at("lease"));
  if (standing.contains("observation")) add_observation(facts, standing.at("observation"));
  facts.print();
  fmt::print("\n");
}

// "released by operator", "host n1: boot (installer, once) by ci"
std::string event_text(const Json& event) {
  if (event.at("type") != "changed")
    return cell(event, "type") + (event.contains("by") ? " by " + cell(event, "by") : "");
  const std::string detail = event.at("detail").is_null() ? "" : " (" + cell(event, "detail") + ")";
  return fmt::format("{}: {}{} by {}", cell(event, "object"), cell(event, "action"), detail,
                     cell(event, "author"));
}

void print_history(const Json& history, const Json& searched) {
  TextTable table({{"TIME"}, {"EVENT"}, {"ADDRESS"}, {"MAC"}, {"STAGE"}});
  for (const Json& event : history) {
    table.add({cell(event, "time"), event_text(event), leased_text(event), cell(event, "mac"),
               cell(event, "stage")});
  }
  if (!history.empty()) table.print();
  fmt::print("{} {} {}, back to {}.\n", history.empty() ? "No history in" : "Searched",
             searched.at("whole-journal") == true ? "the whole journal of" : "the last",
             counted(searched.at("events"), "event"), cell(searched, "since"));
}

void print_host_line(const Json& shown) {
  std::string line = "Host " + cell(shown, "host");
  if (cell(shown, "boot") != "-") line += ", boots " + cell(shown, "boot");
  if (cell(shown, "boot-once") != "-")
    line += ", next boot " + cell(shown, "boot-once") + " (once)";
  fmt::print("{}\n\n", line);
}

void print_shown(const Json& shown) {
  if (!shown.at("host").is_null()) print_host_line(shown);
  if (shown.at("addresses").empty()) fmt::print("It has no address.\n\n");
  for (const Json& standing : shown.at("addresses")) print_standing(standing);
  if (shown.at("omitted") != 0) fmt::print("And {} more.\n\n", cell(shown, "omitted"));
  print_last_decisions(shown);
  print_history(shown.at("history"), shown.at("searched"));
}

http::Fields query_for(const std::string& subject) {
  if (is_valid<Address>(subject) || is_valid<Prefix>(subject)) return {{"address", subject}};
  return {{is_valid<Mac>(subject) ? "mac" : "host", subject}};
}

int show(const Invocation& invocation) {
  const http::Fields& arguments = invocation.arguments;
  if (arguments.size() != 1) return wrong_usage("show takes one address, MAC or host");
  const Json shown = invocation.get(
      "/v1/show", arguments.contains("subject") ? query_for(arguments.at("subject")) : arguments);
  invocation.json ? print_json(shown) : print_shown(shown);
  return exit_done;
}

}  // namespace

std::vector<Command> address_commands() {
  constexpr auto optional = Parameter::Kind::optional_value;
  return {
      {"show",
       "Tell who holds an address, or what a machine last asked and got, and the history",
       {{"subject", "ADDRESS|MAC|HOST", "What to show", is_name, optional},
        {"--host", "NAME", "A host whose name looks like an address or a MAC", is_name}},
       show},
      {"observed", "List the addresses that are in use without a lease", {}, list_observed},
  };
}

}  // namespace leasehold::leasectl

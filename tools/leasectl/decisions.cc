#include "tools/leasectl/decisions.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "tools/leasectl/commands.h"
#include "tools/leasectl/output.h"

namespace leasehold::leasectl {
namespace {

// "Ethernet1/7 on tor-3"
std::string switch_port_text(const Json& decision) {
  if (decision.at("remote-id").is_null()) return cell(decision, "circuit-id");
  return fmt::format("{} on {}", cell(decision, "circuit-id"), cell(decision, "remote-id"));
}

std::string way_text(const Json& decision) {
  return cell(decision, decision.at("relay").is_null() ? "interface" : "relay");
}

std::string why_text(const Json& decision) {
  const bool has_reason = !decision.at("reason").is_null();
  return cell(decision, "explanation") + (has_reason ? " (" + cell(decision, "reason") + ")" : "");
}

std::string answer_text(const Json& decision) {
  if (decision.at("answer").is_null()) return "none";
  return cell(decision, "answer") +
         (decision.at("address").is_null() ? "" : " of " + cell(decision, "address"));
}

void print_decision(std::string_view title, const Json& decision) {
  fmt::print("{} at {}\n", title, cell(decision, "time"));
  TextTable facts({{}, {}, {}});
  const auto add = [&](const std::string& name, const std::string& value) {
    if (value != "-") facts.add({"", name, value});
  };
  add("request", cell(decision, "request"));
  add("from", cell(decision, decision.at("mac").is_null() ? "client-id" : "mac"));
  add("stage", cell(decision, "stage"));
  add("vendor class", cell(decision, "vendor-class"));
  add("via", way_text(decision));
  add("switch port", switch_port_text(decision));
  add("subnet", cell(decision, "subnet"));
  add("answer", answer_text(decision));
  add("boot profile", cell(decision, "boot-profile"));
  add("boot file", cell(decision, "boot-file"));
  add("why", why_text(decision));
  facts.print();
  fmt::print("\n");
}

void print_refused(const Json& answer) {
  TextTable table({{"LAST SEEN"},
                   {"KIND"},
                   {"MAC"},
                   {"HOST"},
                   {"VIA"},
                   {"SWITCH PORT"},
                   {"COUNT", TextTable::Align::right},
                   {"WHY"}});
  for (const Json& entry : answer.at("refused")) {
    table.add({cell(entry, "time"), cell(entry, "kind"),
               cell(entry, entry.at("mac").is_null() ? "client-id" : "mac"), cell(entry, "host"),
               way_text(entry), switch_port_text(entry), cell(entry, "count"), why_text(entry)});
  }
  answer.at("refused").empty() ? print_text("No machine or relay is being turned away.\n")
                               : table.print();
  if (answer.at("omitted") != 0)
    fmt::print("And {} more; --limit shows them.\n", cell(answer, "omitted"));
  if (answer.at("missed") != 0)
    fmt::print("Since the start, {} came too fast to be remembered.\n",
               counted(answer.at("missed"), "request"));
}

int list_refused(const Invocation& invocation) {
  const Json answer = invocation.get("/v1/refused", invocation.arguments);
  if (answer.at("serving") == false)
    throw Error("this server is not answering clients now; ask the active one");
  invocation.json ? print_json(answer) : print_refused(answer);
  return exit_done;
}

}  // namespace

// A server of an earlier release tells of none of them.
void print_last_decisions(const Json& shown) {
  const Json request = shown.value("last-request", Json());
  const Json boot = shown.value("last-boot", Json());
  if (!request.is_null()) print_decision("Last request", request);
  if (!boot.is_null() && boot != request) print_decision("Last network boot", boot);
  for (Json entry : shown.value("refused", Json::array())) {
    const std::string title = fmt::format("Still listed as {} in IPv{}, last", cell(entry, "kind"),
                                          cell(entry, "family"));
    for (const char* key : {"kind", "count", "first-seen"}) entry.erase(key);
    if (entry != request && entry != boot) print_decision(title, entry);
  }
}

Command refused_command() {
  return {"refused",
          "List the machines and relays that were turned away, got no boot file or are in the "
          "wrong rack",
          {{"--limit", "N", "The most to list, the newest first; 100 by default"}},
          list_refused};
}

}  // namespace leasehold::leasectl

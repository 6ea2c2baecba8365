#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/address.h"
#include "tools/leasectl/commands.h"
#include "tools/leasectl/output.h"

namespace leasehold::leasectl {
namespace {

bool is_leasable(std::string_view text) {
  const auto prefix = Prefix::parse(text);
  return is_valid<Address>(text) || (prefix && !prefix->address.is_v4());
}

std::vector<Parameter> selection_parameters() {
  using enum Parameter::Kind;
  return {{"address", "ADDRESS", "This address or delegated prefix", is_leasable, optional_value},
          {"--mac", "MAC", "All of this machine's", is_valid<Mac>},
          {"--host", "NAME", "All of this host's, on each of its MACs", is_name},
          {"--subnet", "CIDR", "All in this subnet, and its delegated prefixes", is_valid<Prefix>},
          {"--range", "RANGE", "All within FIRST-LAST, or within a prefix", is_valid<Range>},
          {"--dry-run", "", "Only list them", nullptr, flag}};
}

void print_selected(const Json& outcome) {
  TextTable table({{"ADDRESS"}, {"MAC"}, {"STATE"}, {"HOST"}});
  for (const Json& lease : outcome.at("leases"))
    table.add({leased_text(lease), cell(lease, "mac"), cell(lease, "state"), cell(lease, "host")});
  for (const Json& each : outcome.value("observed", Json::array()))
    table.add({cell(each, "address"), cell(each, "mac"), "observed", "-"});
  table.print();
  if (outcome.at("omitted") != 0) fmt::print("... and {} more\n", cell(outcome, "omitted"));
}

void print_released(const Json& outcome) {
  const auto count = [&](const char* kind) { return outcome.at("counts").at(kind).get<size_t>(); };
  const size_t leases = count("active") + count("draining");
  if (leases + count("declined") + count("observed") == 0)
    return fmt::print("Nothing to release.\n");
  print_selected(outcome);
  const bool dry_run = outcome.at("dry-run");
  fmt::print("{} {}, {} and {}.\n", dry_run ? "Would release" : "Released",
             counted(leases, "lease"), counted(count("declined"), "quarantine"),
             counted(count("observed"), "observation"));
  if (dry_run && outcome.at("needs-confirmation") == true)
    fmt::print("That includes {}, so it needs --confirm.\n",
               counted(count("active"), "active lease"));
}

void print_moved(const Json& outcome) {
  const Json& counts = outcome.at("counts");
  if (counts.at("moved") == 0) {
    fmt::print("Nothing to move.\n");
  } else {
    print_selected(outcome);
    fmt::print("The next renewal of {} {} be refused.\n", counted(counts.at("moved"), "lease"),
               outcome.at("dry-run") == true ? "would" : "will");
  }
  if (counts.at("moved-before") != 0)
    fmt::print("Moved before: {}.\n", counted(counts.at("moved-before"), "lease"));
  if (counts.at("active") != 0) {
    fmt::print("Left alone: {}. Only a draining lease can be moved.\n",
               counted(counts.at("active"), "active lease"));
  }
}

int act_on_selection(const Invocation& invocation, const std::string& verb,
                     void (*print)(const Json&)) {
  const http::Fields& arguments = invocation.arguments;
  if (arguments.size() - arguments.count("dry-run") - arguments.count("confirm") != 1)
    return wrong_usage(verb + " takes exactly one of ADDRESS, --mac, --host, --subnet and --range");
  const Json outcome =
      invocation.send({.method = "POST", .path = "/v1/" + verb, .query = arguments});
  invocation.json ? print_json(outcome) : print(outcome);
  return exit_done;
}

int run_release(const Invocation& invocation) {
  return act_on_selection(invocation, "release", print_released);
}

int run_move(const Invocation& invocation) {
  return act_on_selection(invocation, "move", print_moved);
}

}  // namespace

std::vector<Command> release_commands() {
  Command release{"release", "End leases, quarantines and observations", selection_parameters(),
                  run_release};
  release.parameters.push_back({"--confirm", "", "End a subnet's or a range's active leases too",
                                nullptr, Parameter::Kind::flag});
  return {release,
          {"move", "Refuse the next renewal of leases that are draining", selection_parameters(),
           run_move}};
}

}  // namespace leasehold::leasectl

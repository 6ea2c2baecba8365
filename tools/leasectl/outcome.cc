#include "tools/leasectl/outcome.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "tools/leasectl/output.h"

namespace leasehold::leasectl {
namespace {

constexpr size_t leases_shown = 20;

std::string fate(const Json& outcome, bool is_preview) {
  const std::string policy = outcome.at("on-removal");
  if (policy == "refuse") return "would lose their place, so the change would be refused";
  if (policy == "revoke") return is_preview ? "would be revoked" : "revoked";
  const std::string until = outcome.at("last-ends").is_null()
                                ? "; one of them never ends, so release it by hand"
                                : "; the last ends " + cell(outcome, "last-ends");
  const std::string how = policy == "move" ? ", with renewals refused" : "";
  return (is_preview ? "would drain" : "draining") + how + until;
}

void print_displaced(const Json& outcome, bool is_preview) {
  const size_t count = outcome.at("displaced");
  if (count == 0) {
    if (is_preview) fmt::print("No lease would lose its place.\n");
    return;
  }
  fmt::print("{} {}:\n", counted(count, "lease"), fate(outcome, is_preview));
  TextTable table({{"ADDRESS"}, {"MAC"}, {"HOST"}, {"ENDS"}});
  const Json& leases = outcome.at("leases");
  for (size_t i = 0; i < std::min(leases.size(), leases_shown); ++i) {
    const Json& lease = leases[i];
    table.add({leased_text(lease), cell(lease, "mac"), cell(lease, "host"), cell(lease, "ends")});
  }
  table.print();
  if (count > leases_shown) fmt::print("and {} more\n", count - leases_shown);
  if (const size_t stranded = outcome.value("stranded", size_t{0})) {
    fmt::print(
        "For {} of them that is because a link is split, which {} their addresses on another link "
        "than their machines.\n",
        stranded, is_preview ? "would leave" : "leaves");
  }
}

}  // namespace

Parameter on_removal_parameter() {
  return {"--on-removal", "POLICY",
          "What becomes of leases that no longer have a pool or reservation: drain, move, refuse "
          "or revoke",
          [](std::string_view name) {
            return name == "drain" || name == "move" || name == "refuse" || name == "revoke";
          }};
}

http::Fields on_removal_of(const Invocation& invocation) {
  const auto given = invocation.arguments.find("on-removal");
  return given != invocation.arguments.end() ? http::Fields{*given} : http::Fields();
}

void print_consequences(const Json& outcome, bool is_preview) {
  print_displaced(outcome, is_preview);
  if (const size_t restored = outcome.at("restored")) {
    fmt::print("{} {}restored.\n", counted(restored, "draining lease"),
               is_preview ? "would be " : "");
  }
  for (const Json& key : outcome.value("needs-restart", Json::array())) {
    fmt::print("{} takes effect only at a restart.\n", key.get<std::string>());
  }
  for (const Json& warning : outcome.at("warnings"))
    complain("warning: " + warning.get<std::string>());
}

int report_change(const Invocation& invocation, const Json& outcome, std::string_view what) {
  if (invocation.json) {
    print_json(outcome);
  } else if (outcome.at("changed")) {
    fmt::print("{}; version {} is in force.\n", what, outcome.at("config-version").get<uint32_t>());
    print_consequences(outcome, false);
  } else {
    fmt::print("Nothing has changed; version {} is in force.\n",
               outcome.at("config-version").get<uint32_t>());
  }
  return exit_done;
}

}  // namespace leasehold::leasectl

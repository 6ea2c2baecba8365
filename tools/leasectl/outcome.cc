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

// "2 added, 38 unchanged". A change to one host says it all by itself.
void print_host_counts(const Json& outcome) {
  size_t hosts = 0;
  std::string counts;
  for (const char* kind : {"added", "updated", "removed", "unchanged"}) {
    if (outcome.value(kind, size_t{0}) == 0) continue;
    hosts += outcome.at(kind).get<size_t>();
    counts += fmt::format("{}{} {}", counts.empty() ? "" : ", ", cell(outcome, kind), kind);
  }
  if (hosts > 1) fmt::print("Hosts: {}.\n", counts);
}

void print_objects(const Json& outcome) {
  TextTable table({{}, {}, {}});
  const Json& objects = outcome.at("objects");
  for (const Json& each : objects)
    table.add({cell(each, "action"), cell(each, "object"),
               each.at("detail").is_null() ? "" : cell(each, "detail")});
  table.print();
  if (const size_t more = outcome.at("object-count").get<size_t>() - objects.size())
    fmt::print("and {} more\n", more);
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

Parameter dry_run_parameter() {
  return {"--dry-run", "", "Only tell what would change", nullptr, Parameter::Kind::flag};
}

Parameter confirm_parameter() {
  return {"--confirm", "", "Go ahead even if it hits most of a large fleet", nullptr,
          Parameter::Kind::flag};
}

std::vector<Parameter> change_parameters() {
  return {on_removal_parameter(), dry_run_parameter(), confirm_parameter()};
}

std::vector<Parameter> with_change_parameters(std::vector<Parameter> own) {
  std::ranges::copy(change_parameters(), std::back_inserter(own));
  return own;
}

http::Fields change_query(const Invocation& invocation) {
  http::Fields query;
  for (const char* name : {"on-removal", "dry-run", "confirm"}) {
    if (invocation.arguments.contains(name)) query[name] = invocation.arguments.at(name);
  }
  return query;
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
    return exit_done;
  }
  const bool is_preview = outcome.value("dry-run", false) && outcome.at("changed");
  if (is_preview) {
    fmt::print("This is a dry run. It would make these changes:\n");
    print_objects(outcome);
  } else {
    fmt::print("{}; version {} is in force.\n",
               outcome.at("changed") ? what : "Nothing has changed",
               outcome.at("config-version").get<uint32_t>());
  }
  print_host_counts(outcome);
  print_consequences(outcome, is_preview);
  return exit_done;
}

}  // namespace leasehold::leasectl

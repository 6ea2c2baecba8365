#include <fmt/core.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "control/config/parse.h"
#include "tools/leasectl/commands.h"
#include "tools/leasectl/outcome.h"
#include "tools/leasectl/output.h"

namespace leasehold::leasectl {
namespace {

http::Fields condition_of(const Invocation& invocation) {
  const auto version = invocation.arguments.find("if-version");
  if (version == invocation.arguments.end()) return {};
  return {{"if-match", '"' + version->second + '"'}};
}

Json send_file(const Invocation& invocation, std::string method, std::string path) {
  const std::string& file = invocation.arguments.at("file");
  http::Fields query = change_query(invocation);
  query["file"] = std::filesystem::absolute(file).lexically_normal();
  return invocation.send({.method = std::move(method),
                          .path = std::move(path),
                          .query = query,
                          .headers = condition_of(invocation),
                          .body = config::read_config_file(file)});
}

void print_change(const Json& change) {
  const std::string where = cell(change, "where");
  if (change.at("before").is_null()) return fmt::print("+ {}: {}\n", where, cell(change, "after"));
  if (change.at("after").is_null()) return fmt::print("- {}: {}\n", where, cell(change, "before"));
  fmt::print("~ {}: {} -> {}\n", where, cell(change, "before"), cell(change, "after"));
}

int diff(const Invocation& invocation) {
  const Json outcome = send_file(invocation, "POST", "/v1/config/diff");
  if (invocation.json) {
    print_json(outcome);
    return exit_done;
  }
  const Json& changes = outcome.at("changes");
  std::ranges::for_each(changes, print_change);
  const size_t unlisted = outcome.at("change-count").get<size_t>() - changes.size();
  if (unlisted != 0) fmt::print("and {} more\n", unlisted);
  fmt::print("{}\n", changes.empty() ? "No setting differs." : "");
  print_consequences(outcome, true);
  return exit_done;
}

int apply(const Invocation& invocation) {
  return report_change(invocation, send_file(invocation, "PUT", "/v1/config"), "Applied");
}

int print_config(const Invocation& invocation) {
  const auto version = invocation.arguments.find("version");
  const bool is_past = version != invocation.arguments.end();
  print_text(invocation.get_text(is_past ? "/v1/versions/" + version->second : "/v1/config", {}));
  return exit_done;
}

int versions(const Invocation& invocation) {
  const Json list = invocation.get("/v1/versions").at("versions");
  if (invocation.json) {
    print_json(list);
    return exit_done;
  }
  TextTable table(
      {{"VERSION", TextTable::Align::right}, {"TIME"}, {"CAUSE"}, {"FILE"}, {"AUTHOR"}, {}});
  for (const Json& each : list) {
    table.add({each.at("version").dump(), cell(each, "time"), cell(each, "cause"),
               cell(each, "file"), cell(each, "author"), each.at("current") ? "in force" : ""});
  }
  table.print();
  return exit_done;
}

int rollback(const Invocation& invocation) {
  const std::string& version = invocation.arguments.at("version");
  const Json outcome = invocation.send({.method = "POST",
                                        .path = "/v1/versions/" + version + "/rollback",
                                        .query = change_query(invocation)});
  return report_change(invocation, outcome, "Rolled back to version " + version);
}

}  // namespace

std::vector<Command> config_commands() {
  const Parameter file{"file", "FILE", "The TOML file"};
  return {
      {"diff",
       "Show what a file would change, and which leases it touches",
       {file, on_removal_parameter()},
       diff},
      {"apply", "Apply a configuration file",
       with_change_parameters(
           {file,
            {"--if-version", "VERSION",
             "Only if this is still the file in force, as `versions` lists it", is_number}}),
       apply},
      {"config",
       "Print the configuration that is in force",
       {{"version", "VERSION", "An earlier one instead", is_number,
         Parameter::Kind::optional_value}},
       print_config},
      {"versions", "List the files that were applied", {}, versions},
      {"rollback", "Apply an earlier version again",
       with_change_parameters({{"version", "VERSION", "As `versions` lists it", is_number}}),
       rollback},
  };
}

}  // namespace leasehold::leasectl

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "tools/leasectl/commands.h"
#include "tools/leasectl/output.h"

namespace leasehold::leasectl {
namespace {

int list_changes(const Invocation& invocation) {
  const Json answer = invocation.get("/v1/changes", invocation.arguments);
  const Json& changes = answer.at("changes");
  if (invocation.json) {
    print_json(changes);
    return exit_done;
  }
  TextTable table({{"TIME"}, {"AUTHOR"}, {"ACTION"}, {"OBJECT"}, {"DETAIL"}});
  for (const Json& each : changes) {
    table.add({cell(each, "time"), cell(each, "author"), cell(each, "action"), cell(each, "object"),
               cell(each, "detail")});
  }
  table.print();
  fmt::print("Searched back to {}.\n", cell(answer, "since"));
  return exit_done;
}

}  // namespace

Command changes_command() {
  return {"changes",
          "List who has changed what, the latest first",
          {{"--host", "NAME", "Only the changes to this host", is_name},
           {"--author", "NAME", "Only those of this user or token", is_name},
           {"--limit", "COUNT", "At most so many, in the place of 50", is_number}},
          list_changes};
}

}  // namespace leasehold::leasectl

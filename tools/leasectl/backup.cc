#include <fmt/core.h>

#include "control/api/json/reports.h"
#include "lease-db/backup.h"
#include "tools/leasectl/commands.h"
#include "tools/leasectl/output.h"

namespace leasehold::leasectl {
namespace {

void report(const Invocation& invocation, const std::string& verdict, const Json& summary) {
  if (invocation.json) return print_json(summary);
  fmt::print("{}: {} and {}, as of event {} at {}\n", verdict,
             counted(summary.at("leases"), "lease"), counted(summary.at("events"), "event"),
             cell(summary, "head"), cell(summary, "time"));
}

int backup(const Invocation& invocation) {
  const std::string& path = invocation.arguments.at("file");
  BackupWriter writer(path);
  invocation.send({.path = "/v1/backup"}, [&](std::string_view piece) {
    writer.add(bytes_of(piece));
    return true;
  });
  const BackupWriter::Result result = writer.finish();
  if (result.damaged_batches != 0) {
    complain(
        "warning: the server's journal is damaged, so the backup has every lease but lacks the "
        "events up to the damage; see leasectl verify");
  }
  Json summary = api::summary_json(result.summary);
  summary["file"] = path;
  summary["bytes"] = result.bytes;
  report(invocation, path + " is written", summary);
  return exit_done;
}

int verify(const Invocation& invocation) {
  const auto path = invocation.arguments.find("path");
  if (path == invocation.arguments.end()) {
    report(invocation, "the store is sound",
           invocation.send({.method = "POST", .path = "/v1/verify"}));
  } else {
    report(invocation, path->second + " is sound", api::summary_json(verify_path(path->second)));
  }
  return exit_done;
}

bool is_file_name(std::string_view text) { return !text.empty() && text != "-"; }

}  // namespace

std::vector<Command> backup_commands() {
  return {{"backup",
           "Write a copy of the store, without stopping the server",
           {{"file", "FILE", "A new file, on this machine", is_file_name}},
           backup},
          {"verify",
           "Check the server's store, or a backup, for damage",
           {{"path", "PATH", "A backup, or a stopped server's data-dir; needs no server",
             is_file_name, Parameter::Kind::optional_value}},
           verify}};
}

}  // namespace leasehold::leasectl

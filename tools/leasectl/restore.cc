#include <fmt/core.h>

#include "control/api/json/reports.h"
#include "control/config/includes.h"
#include "control/config/parse.h"
#include "control/daemon/arguments.h"
#include "control/sys/privileges/privileges.h"
#include "lease-db/data_directory.h"
#include "tools/leasectl/commands.h"
#include "tools/leasectl/output.h"

namespace leasehold::leasectl {
namespace {

bool is_path(std::string_view text) { return !text.empty() && text != "-"; }

// A new machine may not yet have the files that it includes.
config::ServerConfig server_settings_in(const std::string& path) {
  if (const auto settings = config::parse_settings(config::read_settings_text(path)))
    return settings->server;
  throw Error(fmt::format(
      "{0}: cannot tell its data-dir; see `leasectl check {0}`, or give --data-dir", path));
}

// Whoever names a socket means that server, and must not find another one's store replaced.
config::ServerConfig server_to_restore(const Invocation& invocation) {
  const http::Fields& arguments = invocation.arguments;
  if (arguments.contains("data-dir")) return {.data_dir = arguments.at("data-dir")};
  if (arguments.contains("config")) return server_settings_in(arguments.at("config"));
  const config::ServerConfig defaults;
  const std::string usual_file(daemon::default_config_file);
  config::ServerConfig settings =
      file_exists(usual_file) ? server_settings_in(usual_file) : defaults;
  if (invocation.socket == settings.socket || invocation.socket == defaults.socket) return settings;
  throw Error(fmt::format(
      "restore asks no server, and cannot tell the data-dir of the one at {}; run it on that "
      "server's machine, with --config or --data-dir",
      invocation.socket));
}

void print_restored(const Json& report) {
  fmt::print("restored {}: {} and {}, as of event {} at {}\n", cell(report, "data-dir"),
             counted(report.at("leases"), "lease"), counted(report.at("events"), "event"),
             cell(report, "head"), cell(report, "time"));
  if (!report.at("former-store").is_null())
    fmt::print("the store that was there is now in {}\n", cell(report, "former-store"));
}

int run_restore(const Invocation& invocation) {
  if (invocation.arguments.contains("config") && invocation.arguments.contains("data-dir"))
    return wrong_usage("restore takes --config or --data-dir, and not both");
  const std::string& backup = invocation.arguments.at("file");
  const config::ServerConfig settings = server_to_restore(invocation);
  const std::string& directory = settings.data_dir;
  if (is_store_in_use(directory))
    throw Error(directory + ": not restored: a server is using this store; stop it first");
  verify_path(backup);
  const Restored done =
      sys::Privileges::for_command(directory, settings.user).in_data_directory(directory, [&] {
        return restore_store(backup, directory);
      });

  Json report = api::summary_json(done.summary);
  report["data-dir"] = directory;
  report["former-store"] = text_or_null(done.former_store);
  invocation.json ? print_json(report) : print_restored(report);
  if (settings.cluster) {
    complain(
        "warning: a restored store cannot rejoin its cluster; before you start this node, see "
        "\"Restore a cluster\" in docs/backup.md");
  }
  return exit_done;
}

}  // namespace

Command restore_command() {
  return {"restore",
          "Put a backup in the place of a stopped server's store, which is kept",
          {{"file", "FILE", "A backup, or the folder of a store", is_path},
           {"--config", "FILE",
            fmt::format("The configuration that names data-dir; by default {}",
                        daemon::default_config_file),
            is_path},
           {"--data-dir", "DIR", "The directory, in place of a configuration's", is_path}},
          run_restore};
}

}  // namespace leasehold::leasectl

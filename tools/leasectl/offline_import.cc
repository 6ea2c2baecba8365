#include "tools/leasectl/offline_import.h"

#include <sys/socket.h>

#include <filesystem>
#include <utility>

#include "control/api/json/import_report.h"
#include "control/daemon/offline_server.h"
#include "control/http/unix_socket.h"
#include "control/sys/log.h"

namespace leasehold::leasectl {
namespace {

// What a running server would call this process at its socket.
std::string own_name() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw Error("cannot open a socket: " + std::generic_category().message(errno));
  const Descriptor other(ends[1]);
  return http::peer_name(Descriptor(ends[0]));
}

}  // namespace

Json import_offline(const std::string& config_file, std::string csv, Buffer server_duid,
                    bool dry_run) {
  server::CandidateConfig file{config::read_config_file(config_file),
                               std::filesystem::absolute(config_file), "start"};
  config::ParsedConfig parsed = config::parse_config(file.text, file.file_name);
  if (!parsed.ok()) throw server::ChangeRejected(parsed.errors);
  const config::Config settings{parsed.config.server, parsed.config.ports};
  server::check_duid_can_change(settings.server.duid, server_duid);
  file.parsed = std::make_shared<std::optional<config::ParsedConfig>>(std::move(parsed));
  server::ImportRequest request{api::records_of_csv(std::exchange(csv, {})), std::move(server_duid),
                                dry_run};

  const std::string author = own_name();
  std::vector<std::string> warnings;
  const log::Diversion diversion([&](log::Level level, std::string_view text) {
    if (level >= log::Level::warning) warnings.emplace_back(text);
  });
  server::ImportResult done;
  daemon::with_offline_server(file, settings, dry_run, [&](server::ServerControl& server) {
    done = server.import_leases(std::move(request));
    if (!dry_run) server::record_import(server, author, done);
  });
  std::ranges::move(warnings, std::back_inserter(done.warnings));
  if (settings.server.cluster) {
    done.warnings.emplace_back(
        "start this node before the others, so that it creates the cluster with these leases");
  }
  return api::import_report(done, dry_run);
}

}  // namespace leasehold::leasectl

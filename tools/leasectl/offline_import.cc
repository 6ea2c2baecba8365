#include "tools/leasectl/offline_import.h"

#include <filesystem>
#include <utility>

#include "control/api/json/import_report.h"
#include "control/daemon/offline_server.h"
#include "control/sys/log.h"

namespace leasehold::leasectl {

Json import_offline(const std::string& config_file, std::string csv, Buffer server_duid,
                    bool dry_run) {
  server::CandidateConfig file{config::read_config_file(config_file),
                               std::filesystem::absolute(config_file), "import-leases"};
  config::ParsedConfig parsed = config::parse_config(file.text, file.file_name);
  if (!parsed.ok()) throw server::ChangeRejected(parsed.errors);
  const config::Config settings{parsed.config.server, parsed.config.ports};
  file.parsed = std::make_shared<std::optional<config::ParsedConfig>>(std::move(parsed));
  server::ImportRequest request{api::records_of_csv(std::exchange(csv, {})), std::move(server_duid),
                                dry_run};

  std::vector<std::string> warnings;
  const log::Diversion diversion([&](log::Level level, std::string_view text) {
    if (level >= log::Level::warning) warnings.emplace_back(text);
  });
  server::ImportResult done;
  daemon::with_offline_server(file, settings, dry_run, [&](server::ServerControl& server) {
    done = server.import_leases(std::move(request));
  });
  std::ranges::move(warnings, std::back_inserter(done.warnings));
  if (settings.server.cluster) {
    done.warnings.emplace_back(
        "start this node before the others, so that it creates the cluster with these leases");
  }
  return api::import_report(done, dry_run);
}

}  // namespace leasehold::leasectl

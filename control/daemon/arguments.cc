#include "control/daemon/arguments.h"

#include <CLI/CLI.hpp>

namespace leasehold::daemon {

std::variant<Arguments, int> parse_arguments(int argc, char** argv) {
  Arguments arguments;
  CLI::App app(
      "A DHCPv4 and DHCPv6 server. It runs in the foreground; SIGHUP applies the file again.",
      "leasehold");
  app.set_version_flag("--version", "leasehold " LEASEHOLD_VERSION);
  auto* config = app.add_option("--config", arguments.config_file, "The configuration")
                     ->type_name("FILE")
                     ->capture_default_str();
  app.add_flag("--preflight", arguments.preflight,
               "Check that this machine can serve the configured ports, print the commands that "
               "fix what is missing, and exit");

  const std::string trial = "To try it without a configuration file";
  auto* interface = app.add_option("--interface", arguments.interface, "The interface to serve")
                        ->type_name("NAME")
                        ->group(trial);
  auto* pool = app.add_option("--pool", arguments.pools, "Addresses to give out; may be repeated")
                   ->type_name("FIRST-LAST")
                   ->group(trial);
  app.add_option("--data-dir", arguments.data_dir,
                 "Where to store the trial's leases, in place of /var/lib/leasehold-trial/NAME")
      ->type_name("DIR")
      ->group(trial)
      ->needs(interface);
  app.add_option("--socket", arguments.socket, "The trial's API socket, in place of the usual one")
      ->type_name("PATH")
      ->group(trial)
      ->needs(interface);
  interface->needs(pool)->excludes(config);
  pool->needs(interface);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  return arguments;
}

}  // namespace leasehold::daemon

#include "control/daemon/arguments.h"

#include <CLI/CLI.hpp>

namespace leasehold {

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
               "Check the machine for these ports, print what mends it, and exit");

  const std::string trial = "A trial, with no file";
  auto* interface = app.add_option("--interface", arguments.interface, "The interface to serve")
                        ->type_name("NAME")
                        ->group(trial);
  auto* pool = app.add_option("--pool", arguments.pools, "Addresses to give out; may be repeated")
                   ->type_name("FIRST-LAST")
                   ->group(trial);
  app.add_option("--data-dir", arguments.data_dir,
                 "Where its leases go, if not in a directory of its own")
      ->type_name("DIR")
      ->group(trial)
      ->needs(interface);
  app.add_option("--socket", arguments.socket, "Its API socket, if not the usual one")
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

}  // namespace leasehold

#pragma once

#include "tools/leasectl/command.h"

namespace leasehold::leasectl {

// Each is in the file of its name.
Command status_command(), leases_command(), events_command(), pools_command(), explain_command(),
    trace_command(), check_command(), shadow_command(), import_config_command(),
    import_leases_command(), export_leases_command(), changes_command(), import_hosts_command(),
    restore_command(), refused_command();
std::vector<Command> address_commands(), release_commands(), config_commands(), cluster_commands(),
    host_commands(), subnet_commands(), backup_commands();

// In the order of the help.
inline std::vector<Command> all_commands() {
  std::vector<Command> commands{status_command(), leases_command(),  events_command(),
                                pools_command(),  explain_command(), trace_command(),
                                check_command(),  shadow_command(),  import_config_command()};
  for (const auto& group : {address_commands(),
                            {refused_command(), changes_command()},
                            release_commands(),
                            config_commands(),
                            cluster_commands(),
                            subnet_commands(),
                            host_commands(),
                            {import_hosts_command()},
                            backup_commands(),
                            {restore_command(), import_leases_command(), export_leases_command()}})
    commands.insert(commands.end(), group.begin(), group.end());
  return commands;
}

}  // namespace leasehold::leasectl

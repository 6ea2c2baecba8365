#pragma once

#include "tools/leasectl/command.h"

namespace leasehold::leasectl {

Command import_leases_command();
Command export_leases_command();

inline std::vector<Command> lease_file_commands() {
  return {import_leases_command(), export_leases_command()};
}

}  // namespace leasehold::leasectl

#pragma once

#include <string>

#include "tools/leasestorm/plan.h"

namespace leasehold::storm {

struct Settings {
  LoadPlan plan;
  std::string interface;
  bool memif = false;  // The interface is the path of a socket.
  bool warm_up = false;
  Mac server_mac;  // None: ask for it.
  Time duration = Time::max();
  std::string ack_log;
  bool json = false;
};

// Nothing if the user asked for the help or the version, and got it. Throws Error on wrong usage.
std::optional<Settings> parse_command_line(int argc, const char* const* argv);

}  // namespace leasehold::storm

// Prints a fleet's configuration, for the scenarios that run the real server.

#include <fmt/core.h>

#include "base/error.h"
#include "bench/fleet/workload.h"

int main(int argc, char** argv) {
  using leasehold::bench::Workload;
  try {
    if (argc != 1 + Workload::word_count)
      throw leasehold::Error("the arguments are 4|6 LEASES HOSTS LINKS plain|varied");
    fmt::print("{}", Workload::parse({argv + 1, argv + argc}).config());
    return 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "fleet_config: {}\n", error.what());
    return 1;
  }
}

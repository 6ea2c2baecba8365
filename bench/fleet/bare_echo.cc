// The server's own port and poll loop with no DHCP behind them: the ceiling of a transport. Load it
// with `leasestorm --mode echo`. It runs until SIGINT or SIGTERM. Given a file to make, it
// holds each frame for a sync of that.

#include <fmt/core.h>

#include <array>
#include <csignal>
#include <cstdio>

#include "base/error.h"
#include "bench/fleet/echo.h"
#include "dataplane/runtime/runtime.h"

namespace leasehold::bench {
namespace {

Driver driver_named(std::string_view name) {
  if (name == "af-xdp") return Driver::af_xdp;
  if (name == "af-packet") return Driver::af_packet;
  if (name == "memif") return Driver::memif;
  throw Error(fmt::format("the driver is af-xdp, af-packet or memif, not \"{}\"", name));
}

void serve(const PortSpec& port, const char* file) {
  sigset_t endings;
  sigemptyset(&endings);
  for (const int signal : {SIGINT, SIGTERM}) sigaddset(&endings, signal);
  pthread_sigmask(SIG_BLOCK, &endings, nullptr);

  Echo echo(file);
  Runtime runtime({.ports = {port}});
  runtime.start(std::array<PacketHandler*, 1>{&echo});
  fmt::print("ready\n");
  std::fflush(stdout);
  int signal = 0;
  sigwait(&endings, &signal);
}

}  // namespace
}  // namespace leasehold::bench

int main(int argc, char** argv) {
  using namespace leasehold;
  try {
    if (argc != 3 && argc != 4)
      throw Error("usage: bare_echo af-xdp|af-packet|memif INTERFACE|SOCKET [NEW-FILE]");
    bench::serve({.interface = argv[2], .driver = bench::driver_named(argv[1])}, argv[3]);
    return 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "bare_echo: {}\n", error.what());
    return 1;
  }
}

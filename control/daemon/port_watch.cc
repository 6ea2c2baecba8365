#include "control/daemon/port_watch.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "control/log/log.h"

namespace leasehold {
namespace {

bool is_pci(const PortFacts& port) { return port.driver == Driver::pci; }

std::string particulars(const PortFacts& port) {
  if (!port.fallback_reason.empty()) return "; not af-xdp because " + port.fallback_reason;
  if (!is_pci(port)) return {};
  const auto state = [](bool on) { return on ? "on" : "off"; };
  return fmt::format("; {}, RSS {}, checksum offload {}, interrupts {}; the twin is {}",
                     port.device_driver, state(port.rss), state(port.checksum_offload),
                     state(port.interrupts), port.kernel_interface);
}

}  // namespace

void log_ports(const Runtime& runtime) {
  for (const PortFacts& port : runtime.ports()) {
    log::info("port {}: {}, {} {}{}", port.name, port.driver_name, port.queues,
              port.queues == 1 ? "queue" : "queues", particulars(port));
  }
  if (runtime.cores().empty()) return;
  log::info("the workers' cores: {}", fmt::to_string(fmt::join(runtime.cores(), ", ")));
}

Network with_offloads(Network network, const Runtime& runtime) {
  for (Interface& interface : network.interfaces) {
    interface.checksum_offload = runtime.ports()[interface.port].checksum_offload;
  }
  return network;
}

bool LinkWatch::is_needed() const { return std::ranges::any_of(runtime_.ports(), is_pci); }

std::chrono::microseconds LinkWatch::step() {
  for (size_t index = 0; index < known_.size(); ++index) {
    const PortFacts& port = runtime_.ports()[index];
    if (!is_pci(port)) continue;
    const LinkState link = runtime_.follow_link(static_cast<uint16_t>(index));
    if (std::exchange(known_[index], link) != link) report(port.name, link);
  }
  return std::chrono::milliseconds(250);
}

void LinkWatch::report(const std::string& port, LinkState link) {
  if (!link.up) {
    return warnings_.raise(
        "link " + port,
        fmt::format("port {}: the link is down; check the cable and the switch's port", port));
  }
  warnings_.clear("link " + port);
  log::info("port {}: the link is up{}", port,
            link.megabits_per_s != 0 ? fmt::format(" at {} Mbit/s", link.megabits_per_s) : "");
}

}  // namespace leasehold

#include "control/daemon/port_watch.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "control/log/log.h"

namespace leasehold {
namespace {

using namespace std::chrono_literals;

constexpr auto longest_pause = 30s;

bool is_pci(const PortFacts& port) { return port.driver == Driver::pci; }

std::string particulars(const PortFacts& port) {
  if (!port.fallback_reason.empty()) return "; not af-xdp because " + port.fallback_reason;
  if (!is_pci(port)) return {};
  const auto state = [](bool on) { return on ? "on" : "off"; };
  return fmt::format("; {}, RSS {}, checksum offload {}, interrupts {}; the twin is {}",
                     port.device_driver, state(port.rss), state(port.checksum_offload),
                     state(port.interrupts), port.kernel_interface);
}

void log_port(const PortFacts& port) {
  log::info("port {}: {}, {} {}{}", port.name, port.driver_name, port.queues,
            port.queues == 1 ? "queue" : "queues", particulars(port));
}

// Null if there is none.
const char* trouble_of(const PortFacts& port, size_t index, const Network& network) {
  const auto own = std::ranges::find(network.interfaces, port.kernel_interface, &Interface::name);
  if (own == network.interfaces.end()) {
    return port.kernel_interface == port.name ? "has vanished; it is served again once it is back"
                                              : "has vanished; restart the server to make it anew";
  }
  if (!own->up) return "is down";
  const bool has_address = std::ranges::any_of(network.interfaces, [&](const Interface& each) {
    return each.port == index && !each.addresses.empty();
  });
  return has_address ? nullptr : "has no address to answer from; give it one";
}

}  // namespace

void log_ports(const Runtime& runtime) {
  for (const PortFacts& port : runtime.ports()) log_port(port);
  if (runtime.cores().empty()) return;
  log::info("the workers' cores: {}", fmt::to_string(fmt::join(runtime.cores(), ", ")));
}

Network with_offloads(Network network, const Runtime& runtime) {
  const std::vector<PortFacts> ports = runtime.ports();
  for (Interface& interface : network.interfaces) {
    interface.checksum_offload = ports[interface.port].checksum_offload;
  }
  return network;
}

void check_interfaces(const Network& network, const Runtime& runtime, Warnings& warnings) {
  const std::vector<PortFacts> ports = runtime.ports();
  for (size_t port = 0; port < ports.size(); ++port) {
    const std::string& name = ports[port].kernel_interface;
    if (const char* trouble = trouble_of(ports[port], port, network)) {
      warnings.raise("port " + name, fmt::format("interface {} {}", name, trouble));
    } else if (warnings.clear("port " + name)) {
      log::info("interface {} is up again", name);
    }
  }
}

PortWatch::PortWatch(Runtime& runtime, Warnings& warnings)
    : runtime_(runtime), warnings_(warnings) {
  for (const PortFacts& port : runtime.ports())
    ports_.push_back({static_cast<uint16_t>(ports_.size()), port.name, is_pci(port)});
}

std::chrono::microseconds PortWatch::step() {
  for (Watched& port : ports_) port.is_pci ? follow_link(port) : follow_interface(port);
  return 250ms;
}

void PortWatch::follow_link(Watched& port) {
  const LinkState link = runtime_.follow_link(port.index);
  if (std::exchange(port.link, link) == link) return;
  if (!link.up) {
    return warnings_.raise(
        "link " + port.name,
        fmt::format("port {}: the link is down; check the cable and the switch's port", port.name));
  }
  warnings_.clear("link " + port.name);
  log::info("port {}: the link is up{}", port.name,
            link.megabits_per_s != 0 ? fmt::format(" at {} Mbit/s", link.megabits_per_s) : "");
}

void PortWatch::follow_interface(Watched& port) {
  const auto now = std::chrono::steady_clock::now();
  try {
    if (runtime_.close_if_lost(port.index))
      log::info("port {}: closed with its interface", port.name);
    if (!runtime_.can_reopen(port.index)) {
      port.pause = {};
    } else if (port.pause == 0s || now >= port.next_try) {
      runtime_.reopen(port.index);
      port.pause = {};
      log_port(runtime_.ports()[port.index]);
    }
  } catch (const std::exception& failure) {
    port.pause = std::clamp(2 * port.pause, 1s, longest_pause);
    port.next_try = now + port.pause;
    warnings_.raise(
        "link " + port.name,
        fmt::format("port {} does not open on its new interface, and is tried again: {}", port.name,
                    failure.what()));
  }
  if (port.pause == 0s) warnings_.clear("link " + port.name);
}

}  // namespace leasehold

#include "control/daemon/port_watch.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "control/sys/log.h"
#include "dataplane/kernel/interfaces.h"

namespace leasehold::daemon {
namespace {

using namespace std::chrono_literals;

constexpr auto longest_pause = 30s;

bool is_pci(const PortFacts& port) { return port.driver == Driver::pci; }

std::string particulars(const PortFacts& port) {
  const auto state = [](bool on) { return on ? "on" : "off"; };
  if (port.driver == Driver::af_xdp) return fmt::format("; zero copy {}", state(port.zero_copy));
  if (port.driver == Driver::af_packet && port.kernel_interface != port.name)
    return "; on " + port.kernel_interface;
  if (!is_pci(port)) return {};
  const char* bond = port.bond == BondMode::lacp ? "an LACP bond of " : "an active-backup bond of ";
  return fmt::format("; {}{}, RSS {}, checksum offload {}, interrupts {}; the twin is {}",
                     port.bond != BondMode::none ? bond : "", port.device_driver, state(port.rss),
                     state(port.checksum_offload), state(port.interrupts), port.kernel_interface);
}

void log_port(const PortFacts& port) {
  log::info("port {}: {}, {} {}{}", port.name, port.driver_name, port.queues,
            port.queues == 1 ? "queue" : "queues", particulars(port));
}

// Empty if there is none, or if the interface is missing, which is a fault of the port.
std::string trouble_of(size_t port, const Network& network) {
  const auto own = std::ranges::find(network.interfaces, port, &Interface::port);
  if (own == network.interfaces.end()) return {};
  if (!own->up) return fmt::format("interface {} is down", own->name);
  const bool has_address = std::ranges::any_of(network.interfaces, [&](const Interface& each) {
    return each.port == port && !each.addresses.empty();
  });
  if (has_address) return {};
  return fmt::format("interface {} has no address to answer from; give it one", own->name);
}

// Empty if all is well.
std::string trouble_of(const LinkState& link) {
  std::vector<std::string> troubles;
  if (!link.up) troubles.emplace_back("the link is down");
  for (const auto& [address, state] : link.members) {
    using enum BondMember::State;
    if (state == no_link) troubles.push_back(address + " has no link");
    if (state == no_partner) troubles.push_back(address + " has no LACP partner");
    if (state == resetting) troubles.push_back(address + " has not recovered from a reset");
  }
  if (troubles.empty()) return {};
  return fmt::to_string(fmt::join(troubles, ", ")) + "; check the cable and the switch's port";
}

std::string describe(const LinkState& link) {
  std::vector<std::string> active;
  for (const auto& [address, state] : link.members) {
    if (state == BondMember::State::active) active.push_back(address);
  }
  const std::string speed =
      link.megabits_per_s != 0 ? fmt::format(" at {} Mbit/s", link.megabits_per_s) : "";
  return active.empty() ? speed : speed + " on " + fmt::to_string(fmt::join(active, " and "));
}

}  // namespace

void log_ports(const Runtime& runtime) {
  for (const PortFacts& port : runtime.ports()) {
    if (port.fault.empty()) log_port(port);
  }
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

InterfaceWarnings::InterfaceWarnings(const Runtime& runtime, sys::Warnings& warnings)
    : runtime_(runtime) {
  for (const PortFacts& port : runtime.ports())
    by_port_.emplace_back(warnings, "interface " + port.name);
}

void InterfaceWarnings::follow(const Network& network) {
  const std::vector<PortFacts> ports = runtime_.ports();
  for (size_t port = 0; port < ports.size(); ++port) {
    if (std::string trouble = trouble_of(port, network); !trouble.empty()) {
      by_port_[port].raise(std::move(trouble));
    } else if (by_port_[port].clear() && has_carrier(ports[port].kernel_interface)) {
      log::info("interface {} is up again", ports[port].kernel_interface);
    }
  }
}

PortWatch::PortWatch(Runtime& runtime, sys::Warnings& warnings)
    : runtime_(runtime), warnings_(warnings) {
  for (const PortFacts& port : runtime.ports())
    ports_.push_back({static_cast<uint16_t>(ports_.size()), port.name, is_pci(port), port.fault});
}

// One port a step, because repairing all of them could outlast the watchdog.
std::chrono::microseconds PortWatch::step() {
  if (next_ < ports_.size()) {
    watch(ports_[next_++]);
    return {};
  }
  next_ = 0;
  for (const PortFacts& port : runtime_.ports()) warn_of_departures(port);
  return 250ms;
}

void PortWatch::watch(Watched& port) {
  try {
    keep_in_service(port);
    if (port.is_pci && port.fault.empty()) follow_link(port);
  } catch (const WorkersStopped&) {
    throw;
  } catch (const std::exception& failure) {
    port.pause = std::clamp(2 * port.pause, 1s, longest_pause);
    port.next_try = std::chrono::steady_clock::now() + port.pause;
    set_warning("fault", port.name,
                fmt::format("{}, and it is tried again: {}",
                            port.fault.empty() ? "it cannot be checked"
                                               : port.fault + "; the port does not open",
                            failure.what()));
  }
}

void PortWatch::keep_in_service(Watched& port) {
  if (runtime_.withdraw_if_faulty(port.index)) {
    port.fault = runtime_.ports()[port.index].fault;
    port.pause = {};
  }
  if (port.fault.empty()) return set_warning("fault", port.name, {});
  if (runtime_.awaits_interface(port.index)) {
    port.pause = {};
    const std::string other = runtime_.ports()[port.index].served_by;
    return set_warning("fault", port.name,
                       other.empty() ? port.fault + "; it is served again once that is up"
                                     : fmt::format("port {} serves the same network; one port is "
                                                   "enough for a bond",
                                                   other));
  }
  if (port.pause != 0s && std::chrono::steady_clock::now() < port.next_try) return;
  if (port.pause == 0s) set_warning("fault", port.name, port.fault + "; it is being repaired");
  runtime_.repair(port.index);
  port.fault.clear();
  set_warning("fault", port.name, {});
  log_port(runtime_.ports()[port.index]);
}

void PortWatch::follow_link(Watched& port) {
  const LinkState link = runtime_.follow_link(port.index);
  if (std::exchange(port.link, link) == link) return;
  set_warning("link", port.name, trouble_of(link));
  if (link.up) log::info("port {}: the link is up{}", port.name, describe(link));
}

// It serves, but not as the file says.
void PortWatch::warn_of_departures(const PortFacts& port) {
  std::vector<std::string> departures;
  if (port.queues < port.queues_asked_for) {
    departures.push_back(
        fmt::format("it has {} queues, and cannot have the {} that `queues` asks for", port.queues,
                    port.queues_asked_for));
  }
  if (!port.new_name.empty()) {
    departures.push_back(
        fmt::format("its interface is named {} now; put that in the file before the next start",
                    port.new_name));
  }
  if (!port.fallback_reason.empty())
    departures.push_back("af-packet is used in place of af-xdp, because " + port.fallback_reason);
  set_warning("departure", port.name, fmt::to_string(fmt::join(departures, "; ")));
}

void PortWatch::set_warning(const char* kind, const std::string& port, const std::string& text) {
  const std::string topic = fmt::format("{} {}", kind, port);
  sys::Warning& warning = by_topic_.try_emplace(topic, warnings_, topic).first->second;
  warning.set(text.empty() ? "" : fmt::format("port {}: {}", port, text));
}

}  // namespace leasehold::daemon

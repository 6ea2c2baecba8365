#include "dataplane/runtime/drivers/drivers.h"

#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>

#include "dataplane/runtime/drivers/xdp_filter.h"
#include "dataplane/runtime/kernel/failure.h"

namespace leasehold {
namespace {

constexpr unsigned most_queues = 16;  // of DPDK's TAP, ring and packet drivers

// An abstract socket's name belongs to the network namespace, as the interface does.
Descriptor claim(const KernelInterface& interface) {
  Descriptor lock(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_un address = {.sun_family = AF_UNIX};
  fmt::format_to(&address.sun_path[1], "leasehold/port/{}", interface.index);
  if (bind(lock.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) == 0) return lock;
  if (errno != EADDRINUSE) fail("cannot claim the interface", errno);
  throw Error("another Leasehold server uses this interface; stop it, or serve another one");
}

// Throws the reason why XDP would serve this interface badly, even if it attached.
void require_fit_for_xdp(const KernelInterface& interface) {
  if (interface.kind.empty()) return;
  if (interface.kind != "veth") {
    throw Error(fmt::format("it is a software device ({})", interface.kind));
  }
  const auto is_its_vlan = [&](const auto& other) { return other.parent == interface.index; };
  if (std::ranges::any_of(list_interfaces(), is_its_vlan)) {
    throw Error("it has VLANs, and a veth may hide their tags from XDP");
  }
}

std::unique_ptr<Port> open_best_fit(const PortSpec& spec, unsigned workers) {
  try {
    require_fit_for_xdp(find_interface(spec.interface));
    return open_af_xdp(spec, workers);
  } catch (const Error& reason) {
    return open_af_packet(spec, workers, reason.what());
  }
}

}  // namespace

Descriptor claim_port(const PortSpec& spec) {
  if (spec.driver != Driver::automatic && spec.driver != Driver::af_xdp &&
      spec.driver != Driver::af_packet) {
    return Descriptor();
  }
  const KernelInterface interface = find_interface(spec.interface);
  if (!interface.ethernet) throw Error("it is not an Ethernet interface; serve one that is");
  Descriptor lock = claim(interface);
  detach_leftover_filter(interface);
  return lock;
}

std::unique_ptr<Port> open_port(const PortSpec& spec, unsigned workers) {
  switch (spec.driver) {
    case Driver::automatic: break;
    case Driver::af_xdp: return open_af_xdp(spec, workers);
    case Driver::af_packet: return open_af_packet(spec, workers);
    case Driver::tap: return open_tap(spec, workers);
    case Driver::memif: return open_memif(spec);
    case Driver::pci: return open_pci(spec, workers);
    case Driver::rings: return open_rings(spec, workers);
  }
  return open_best_fit(spec, workers);
}

unsigned queue_count(const PortSpec& spec, unsigned workers) {
  if (spec.queues > most_queues) {
    throw Error(
        fmt::format("{} queues are too many; ask for {} at most", spec.queues, most_queues));
  }
  return spec.queues != 0 ? spec.queues : std::min(workers, most_queues);
}

}  // namespace leasehold

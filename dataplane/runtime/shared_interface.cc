#include "dataplane/runtime/shared_interface.h"

#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>

#include "dataplane/kernel/ethtool.h"
#include "dataplane/kernel/failure.h"
#include "dataplane/runtime/drivers/drivers.h"
#include "dataplane/runtime/drivers/xdp_filter.h"

namespace leasehold {
namespace {

// An agent that reloads its XDP program detaches it for a moment, and must find the place free.
constexpr std::chrono::seconds time_to_reload{5};

// Keeps other Leasehold servers off an interface that the kernel would let them share, until the
// process ends in whatever way. An abstract socket's name belongs to the network namespace, as the
// interface does.
Descriptor claim(const KernelInterface& interface) {
  Descriptor lock(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_un address = {.sun_family = AF_UNIX};
  std::ranges::copy(fmt::format("leasehold/port/{}", interface.index), &address.sun_path[1]);
  if (bind(lock.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) == 0) return lock;
  if (errno != EADDRINUSE) fail("cannot claim the interface", errno);
  throw Error(fmt::format(
      "another Leasehold server, or another port, uses {}; stop it, or serve another interface",
      interface.name));
}

}  // namespace

// `auto` is af-packet, the one driver that changes nothing on the device. Attaching XDP resets most
// NICs. Its generic mode turns off LRO and needs VLAN stripping off, which reset many.
std::unique_ptr<Port> SharedInterface::open(const PortSpec& spec, const PortPlan& plan) {
  served_ = locate().value_or(KernelInterface());
  if (served_.index == 0) served_ = named_ = find_interface(name_);
  if (!served_.ethernet) throw Error("it is not an Ethernet interface; serve one that is");
  Descriptor lock = claim(served_);
  fallback_reason_.clear();
  stranger_seen_.reset();
  std::unique_ptr<Port> port;
  try {
    port = (spec.driver == Driver::af_xdp ? open_xdp(spec, plan, served_)
                                          : open_af_packet(spec, plan, served_));
  } catch (const Error& failure) {
    if (spec.driver != Driver::af_xdp) throw;
    if (!was_open_) throw Error(fmt::format("{}; {}", failure.what(), without_xdp));
    fallback_reason_ = failure.what();
    port = open_af_packet({.interface = name_}, PortPlan(), served_);
  }
  claim_ = std::move(lock);
  was_open_ = true;
  return port;
}

std::unique_ptr<Port> SharedInterface::open_xdp(const PortSpec& spec, const PortPlan& plan,
                                                const KernelInterface& interface) {
  if (named_.is_bonded()) throw Error(fmt::format("it is a member of {}", interface.name));
  if (const uint32_t program = detach_leftover_filter(interface)) {
    stranger_seen_ = Time::now();
    throw Error(fmt::format("XDP program {} is attached already", program));
  }
  return open_af_xdp(spec, plan, interface);
}

std::string SharedInterface::find_move(Port& port) {
  constexpr char vanished[] = "its interface has vanished";
  if (port.has_lost_interface()) {
    // Its index may be another interface's by now.
    if (served_.index == named_.index) named_.index = 0;
    return vanished;
  }
  const std::optional<KernelInterface> now = locate();
  if (!now) return vanished;
  if (now->index != served_.index)
    return fmt::format("its interface is now reached through {}", now->name);
  served_ = *now;
  if (!stranger_seen_) return {};
  if (served_.xdp_program != 0) stranger_seen_ = Time::now();
  return Time::now() > *stranger_seen_ + time_to_reload ? "af-xdp can be used again" : "";
}

void SharedInterface::describe(PortFacts& facts) const {
  facts.kernel_interface = served_.name;
  facts.new_name = named_.name != name_ ? named_.name : "";
  facts.fallback_reason = fallback_reason_;
}

// A renamed interface is served until another one has taken its name, and is up.
std::optional<KernelInterface> SharedInterface::locate() {
  std::optional<KernelInterface> found = look_up_interface(name_);
  if (!found || !found->up) {
    if (auto former = look_up_interface(named_.index)) found = std::move(former);
  }
  if (!found) {
    named_.index = 0;
    return std::nullopt;
  }
  named_ = *found;
  return bond_or_self(named_);
}

}  // namespace leasehold

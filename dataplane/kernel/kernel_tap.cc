#include "dataplane/kernel/kernel_tap.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/if_packet.h>
#include <linux/if_tun.h>
#include <net/if.h>
#include <netinet/if_ether.h>
#include <netinet/in.h>
#include <sys/ioctl.h>
#include <xxhash.h>

#include <climits>

#include "dataplane/kernel/failure.h"
#include "dataplane/kernel/interfaces.h"

namespace leasehold {
namespace {

uint64_t hash_of(std::string_view text) { return XXH3_64bits(text.data(), text.size()); }

std::string twin_name(const PortSpec& spec) {
  if (!spec.twin.empty()) return spec.twin;
  constexpr size_t room = IFNAMSIZ - sizeof "lh-.4094";
  if (spec.driver == Driver::tap && spec.interface.size() <= room) return "lh-" + spec.interface;
  return fmt::format("lh-{:06x}", hash_of(spec.interface) >> 40);
}

// Neighbours cache the MAC, so it must survive a restart, yet differ between servers on one wire.
Mac stable_mac(const PortSpec& spec, const std::string& twin) {
  std::array<char, HOST_NAME_MAX + 1> host{};
  gethostname(host.data(), HOST_NAME_MAX);
  std::string identity = fmt::format("{} {}", host.data(), twin);
  if (!spec.addresses.empty()) identity += to_string(spec.addresses.front());
  std::array<uint8_t, 8> octets{};
  store_be64(octets.data(), hash_of(identity));
  octets[0] = 0x02;  // unicast, locally administered
  return Mac::from(octets.data());
}

Descriptor create_tap(const std::string& name) {
  if (name.empty() || name.size() >= IFNAMSIZ || name.find_first_of("%,/: ") != name.npos) {
    throw Error(
        fmt::format("\"{}\" cannot name an interface; use 1 to 15 letters or digits", name));
  }
  Descriptor tap(open("/dev/net/tun", O_RDWR | O_NONBLOCK | O_CLOEXEC));
  if (!tap) fail("cannot open /dev/net/tun", errno);
  ifreq request{};
  name.copy(request.ifr_name, IFNAMSIZ - 1);
  request.ifr_flags = static_cast<short>(IFF_TAP | IFF_NO_PI | IFF_TUN_EXCL);
  if (ioctl(tap.get(), TUNSETIFF, &request) == 0) return tap;
  if (errno != EBUSY) fail("cannot create " + name, errno);
  throw Error(fmt::format("cannot create {}: it exists; remove it, or choose another name", name));
}

void configure(const KernelInterface& interface, std::span<const Prefix> addresses) {
  bring_up(interface);
  for (const Prefix& prefix : addresses) add_address(interface, prefix);
}

// RFC 903: a request for the sender's own address, which no host needs to answer.
void send_rarp(const Descriptor& socket, const KernelInterface& interface) {
  ether_arp request = {.ea_hdr = {htons(ARPHRD_ETHER), htons(ETH_P_IP), ETH_ALEN, sizeof(in_addr),
                                  htons(ARPOP_RREQUEST)}};
  std::memcpy(request.arp_sha, &interface.mac, ETH_ALEN);
  std::memcpy(request.arp_tha, &interface.mac, ETH_ALEN);
  const sockaddr_ll everybody = {.sll_family = AF_PACKET,
                                 .sll_protocol = htons(ETH_P_RARP),
                                 .sll_ifindex = static_cast<int>(interface.index),
                                 .sll_halen = ETH_ALEN,
                                 .sll_addr = {0xff, 0xff, 0xff, 0xff, 0xff, 0xff}};
  sendto(socket.get(), &request, sizeof request, MSG_DONTWAIT,
         reinterpret_cast<const sockaddr*>(&everybody), sizeof everybody);
}

}  // namespace

KernelTap::KernelTap(const PortSpec& spec, Mac mac) : tap_(create_tap(twin_name(spec))) {
  const KernelInterface interface = find_interface(twin_name(spec));
  index_ = interface.index;
  set_mac(interface, mac ? mac : stable_mac(spec, interface.name));
  configure(interface, spec.addresses);
  for (const TapVlan& vlan : spec.vlans) configure(add_vlan(interface, vlan.id), vlan.addresses);
}

std::optional<std::string> KernelTap::name() const {
  const std::optional<KernelInterface> interface = look_up_interface(index_);
  return interface && is_tap_attached(tap_.get()) ? std::optional(interface->name) : std::nullopt;
}

void KernelTap::announce() const {
  const Descriptor sender(socket(AF_PACKET, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  for (const KernelInterface& interface : list_interfaces()) {
    if (interface.index == index_ || interface.parent == index_) send_rarp(sender, interface);
  }
}

void KernelTap::set_carrier(bool present) const {
  const int carrier = present ? 1 : 0;
  ioctl(tap_.get(), TUNSETCARRIER, &carrier);
}

bool KernelTap::give(Bytes frame) const {
  return write(tap_.get(), frame.data(), frame.size()) > 0;
}

size_t KernelTap::take(std::span<uint8_t> room) const {
  const ssize_t size = read(tap_.get(), room.data(), room.size());
  return size > 0 ? size : 0;
}

bool is_tap_attached(int descriptor) {
  ifreq request{};
  return ioctl(descriptor, TUNGETIFF, &request) == 0;
}

void require_free_tap_name(const std::string& name) { create_tap(name); }

}  // namespace leasehold

#include "control/sys/network/sockets.h"

#include <arpa/inet.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>

#include "dataplane/kernel/failure.h"

namespace leasehold::sys {
namespace {

// With no protocol, it hears nothing until it is bound.
Descriptor open_packet_socket() {
  Descriptor opened(socket(AF_PACKET, SOCK_RAW | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (!opened) fail("cannot open a packet socket", errno);
  return opened;
}

sockaddr_ll place_of(const Interface& interface, uint16_t protocol) {
  return {.sll_family = AF_PACKET,
          .sll_protocol = htons(protocol),
          .sll_ifindex = static_cast<int>(interface.kernel_index)};
}

Filter untagged_only(const Filter& rest) {
  constexpr auto ancillary = static_cast<uint32_t>(SKF_AD_OFF);
  Filter filter = {
      BPF_STMT(BPF_LD | BPF_ABS, ancillary + SKF_AD_VLAN_TAG_PRESENT),
      BPF_JUMP(BPF_JMP | BPF_JEQ, 0, 3, 0),
      BPF_STMT(BPF_LD | BPF_ABS, ancillary + SKF_AD_VLAN_TAG),
      BPF_JUMP(BPF_JMP | BPF_JSET, 0xfff, 0, 1),  // VLAN 0 only carries a priority
      BPF_STMT(BPF_RET, 0),
  };
  for (const sock_filter& instruction : rest) filter.push_back(instruction);
  return filter;
}

}  // namespace

bool set_filter(const Descriptor& socket, Filter filter) {
  const sock_fprog program = {static_cast<uint16_t>(filter.size()), filter.data()};
  return set_option(socket, SOL_SOCKET, SO_ATTACH_FILTER, program);
}

void enlarge_queue(const Descriptor& socket, int bytes) {
  if (!set_option(socket, SOL_SOCKET, SO_RCVBUFFORCE, bytes))
    set_option(socket, SOL_SOCKET, SO_RCVBUF, bytes);
}

Descriptor open_packet_listener(const Interface& interface, const Filter& filter) {
  Descriptor listener = open_packet_socket();
  const sockaddr_ll place = place_of(interface, ETH_P_ALL);
  const packet_mreq every_group = {.mr_ifindex = place.sll_ifindex, .mr_type = PACKET_MR_ALLMULTI};
  if (!set_filter(listener, untagged_only(filter)) ||
      !set_option(listener, SOL_PACKET, PACKET_IGNORE_OUTGOING, 1) ||
      !set_option(listener, SOL_PACKET, PACKET_ADD_MEMBERSHIP, every_group) ||
      bind(listener.get(), reinterpret_cast<const sockaddr*>(&place), sizeof place) != 0) {
    const int error = errno;
    fail("cannot listen on " + interface.name, error);
  }
  return listener;
}

FrameSender::FrameSender() : socket_(open_packet_socket()) {}

bool FrameSender::send(const Interface& interface, Bytes frame) const {
  const sockaddr_ll place = place_of(interface, load_be16(&frame[offsetof(ethhdr, h_proto)]));
  return sendto(socket_.get(), frame.data(), frame.size(), 0,
                reinterpret_cast<const sockaddr*>(&place), sizeof place) > 0;
}

}  // namespace leasehold::sys

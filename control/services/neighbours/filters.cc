#include "control/services/neighbours/filters.h"

#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <netinet/icmp6.h>
#include <netinet/ip_icmp.h>

namespace leasehold::services {
namespace {

constexpr uint32_t pass = UINT16_MAX;
constexpr uint32_t drop = 0;

}  // namespace

sys::Filter neighbour_filter(NeighbourTraffic wanted) {
  constexpr uint32_t packet_type = static_cast<uint32_t>(SKF_AD_OFF) + SKF_AD_PKTTYPE;
  // A jump skips that many lines if its test holds, or if it does not.
  return {
      BPF_STMT(BPF_LD | BPF_H | BPF_ABS, 12),  // Ethernet type
      BPF_JUMP(BPF_JMP | BPF_JEQ, ETH_P_ARP, 0, 2),
      BPF_STMT(BPF_LD | BPF_H | BPF_ABS, 20),  // ARP operation
      BPF_JUMP(BPF_JMP | BPF_JEQ, 2, 8, 11),   // reply
      BPF_JUMP(BPF_JMP | BPF_JEQ, ETH_P_IPV6, 0, 11),
      BPF_STMT(BPF_LD | BPF_B | BPF_ABS, 20),  // next header
      BPF_JUMP(BPF_JMP | BPF_JEQ, IPPROTO_ICMPV6, 0, 9),
      BPF_STMT(BPF_LD | BPF_B | BPF_ABS, 54),  // ICMP type
      BPF_JUMP(BPF_JMP | BPF_JEQ, ND_NEIGHBOR_SOLICIT, 6, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ, ND_NEIGHBOR_ADVERT, 0, 6),
      BPF_STMT(BPF_LD | BPF_B | BPF_ABS, 58),    // flags
      BPF_JUMP(BPF_JMP | BPF_JSET, 0x40, 0, 3),  // solicited
      BPF_STMT(BPF_LD | BPF_ABS, packet_type),   // of a reply of either family
      BPF_JUMP(BPF_JMP | BPF_JEQ, PACKET_HOST, 0, 1),
      BPF_STMT(BPF_RET, wanted == NeighbourTraffic::answers ? pass : drop),
      BPF_STMT(BPF_RET, wanted == NeighbourTraffic::chatter ? pass : drop),
      BPF_STMT(BPF_RET, drop),
  };
}

sys::Filter echo_filter(Family family, uint16_t identifier) {
  const sock_filter skip_ip_header = BPF_STMT(BPF_LDX | BPF_B | BPF_MSH, 0);
  const sock_filter skip_nothing = BPF_STMT(BPF_LDX | BPF_IMM, 0);
  const uint32_t reply = family == Family::v4 ? ICMP_ECHOREPLY : ICMP6_ECHO_REPLY;
  return {
      family == Family::v4 ? skip_ip_header : skip_nothing,
      BPF_STMT(BPF_LD | BPF_B | BPF_IND, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ, reply, 0, 3),
      BPF_STMT(BPF_LD | BPF_H | BPF_IND, 4),
      BPF_JUMP(BPF_JMP | BPF_JEQ, identifier, 0, 1),
      BPF_STMT(BPF_RET, pass),
      BPF_STMT(BPF_RET, drop),
  };
}

}  // namespace leasehold::services

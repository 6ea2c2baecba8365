#pragma once

// Which frames are the workers'. This is C, because the XDP program includes it too.

enum {
  dhcp4_server_port = 67,
  dhcp6_server_port = 547,
  pxe_server_port = 4011,

  ether_type_ipv4 = 0x0800,
  ether_type_vlan = 0x8100,
  ether_type_ipv6 = 0x86dd,
  ip_protocol_udp = 17,
  ipv4_fragment_offset_mask = 0x1fff,
};

static inline unsigned filter_word(const unsigned char* at) { return at[0] << 8 | at[1]; }

// A port is reopened without CAP_PERFMON, and the BPF verifier then lets only constants be added to
// a frame's address. The barrier keeps the compiler from making one variable of several constants.
static inline const unsigned char* filter_skip(const unsigned char* at, unsigned long constant) {
  at += constant;
#ifdef __bpf__
  __asm__ volatile("" : "+r"(at));
#endif
  return at;
}

// UDP to a DHCP server's port, over IPv4 or IPv6, with at most one VLAN tag.
static inline int is_for_dhcp_server(const unsigned char* frame, const unsigned char* end) {
  const unsigned char* ip = frame + 14;
  if (ip + 4 > end) return 0;
  unsigned ether_type = filter_word(ip - 2);
  if (ether_type == ether_type_vlan) {
    ether_type = filter_word(ip + 2);
    ip = filter_skip(ip, 4);
  }
  if (ip + 20 > end) return 0;

  const unsigned char* udp = filter_skip(ip, 40);
  if (ether_type == ether_type_ipv4) {
    if (ip[9] != ip_protocol_udp || (filter_word(ip + 6) & ipv4_fragment_offset_mask)) return 0;
    const unsigned header_words = ip[0] & 0x0f;
    udp = header_words & 1 ? filter_skip(ip, 4) : ip;
    if (header_words & 2) udp = filter_skip(udp, 8);
    if (header_words & 4) udp = filter_skip(udp, 16);
    if (header_words & 8) udp = filter_skip(udp, 32);
  } else if (ether_type != ether_type_ipv6 || ip[6] != ip_protocol_udp) {
    return 0;
  }
  if (udp + 4 > end) return 0;

  const unsigned port = filter_word(udp + 2);
  return port == dhcp4_server_port || port == dhcp6_server_port || port == pxe_server_port;
}

#pragma once

#include "base/address.h"

// ARP (RFC 826), neighbour discovery (RFC 4861) and ICMP echo, as bytes.

namespace leasehold::services {

// "This address is mine."
struct Claim {
  Address address;
  Mac mac;

  bool operator==(const Claim&) const = default;
};

// What an untagged Ethernet frame claims. Nothing if it is invalid, or if its sender only tests
// whether an address is free.
std::optional<Claim> read_claim(Bytes frame);

// A frame that asks who has `target`: an ARP request or a neighbour solicitation. An IPv4 asker
// with no address makes it an ARP probe (RFC 5227 §2.1.1).
Buffer write_question(const Claim& asker, Address target);

// As a raw socket takes it: with no IP header, and for IPv6 with no checksum.
Buffer write_echo_request(Family family, uint16_t identifier);

// As a raw socket gives it: for IPv4 with the IP header, for IPv6 with the checksum verified.
bool is_echo_reply(Family family, Bytes packet, uint16_t identifier);

}  // namespace leasehold::services

#include "control/services/neighbours/messages.h"

#include <arpa/inet.h>
#include <net/ethernet.h>
#include <netinet/icmp6.h>
#include <netinet/ip_icmp.h>

#include "dataplane/wire/checksum.h"
#include "dataplane/wire/datagram.h"

namespace leasehold::services {
namespace {

struct EthernetHeader {
  Mac to;
  Mac from;
  uint16_t type = 0;
};

// Ethernet and IPv4, with their lengths.
constexpr std::array<uint8_t, 6> arp_format = {0, 1, 8, 0, 6, 4};
constexpr uint16_t arp_request = 1;
constexpr uint16_t arp_reply = 2;

struct Arp {
  std::array<uint8_t, 6> format = arp_format;
  uint16_t operation = 0;
  Mac sender_mac;
  std::array<uint8_t, 4> sender{};
  Mac target_mac;
  std::array<uint8_t, 4> target{};
};

constexpr uint8_t never_routed = 255;

struct Ip6Header {
  std::array<uint8_t, 4> version = {0x60};
  uint16_t payload_size = 0;
  uint8_t next_header = IPPROTO_ICMPV6;
  uint8_t hop_limit = never_routed;
  std::array<uint8_t, 16> from{};
  std::array<uint8_t, 16> to{};
};

constexpr uint8_t solicited_flag = 0x40;

// A solicitation or an advertisement, up to its options.
struct Discovery {
  uint8_t type = 0;
  uint8_t code = 0;
  uint16_t checksum = 0;
  std::array<uint8_t, 4> flags{};
  std::array<uint8_t, 16> target{};
};

struct MacOption {
  uint8_t type = 0;
  uint8_t eighths = 1;
  Mac mac;
};

struct IcmpEcho {
  uint8_t type = 0;
  uint8_t code = 0;
  uint16_t checksum = 0;
  uint16_t identifier = 0;
  uint16_t sequence = 0;
};

static_assert(sizeof(EthernetHeader) == 14 && sizeof(Arp) == 28 && sizeof(Ip6Header) == 40 &&
              sizeof(Discovery) == 24 && sizeof(MacOption) == 8 && sizeof(IcmpEcho) == 8);

template <class Header>
std::optional<Header> take(Bytes& bytes) {
  if (bytes.size() < sizeof(Header)) return std::nullopt;
  const auto header = load<Header>(bytes.data());
  bytes = bytes.subspan(sizeof(Header));
  return header;
}

template <class... Headers>
Buffer join(const Headers&... headers) {
  Buffer bytes((sizeof headers + ...));
  size_t offset = 0;
  ((store(&bytes[offset], headers), offset += sizeof headers), ...);
  return bytes;
}

// RFC 8200 §8.1. Zero for a message that holds the right one.
uint16_t checksum_of(const Ip6Header& ip, Bytes message) {
  return static_cast<uint16_t>(~fold(sum_words(ip.from) + sum_words(ip.to) + ip.payload_size +
                                     htons(IPPROTO_ICMPV6) + sum_words(message)));
}

bool is_group(Address address) {
  return address.is_v4() ? address.as_v4() >> 28 >= 0xe : address.high() >> 56 == 0xff;
}

std::optional<Claim> read_arp(Bytes payload) {
  const auto arp = take<Arp>(payload);
  if (!arp || arp->format != arp_format) return std::nullopt;
  if (arp->operation != htons(arp_request) && arp->operation != htons(arp_reply))
    return std::nullopt;
  const uint32_t sender = load_be32(arp->sender.data());
  if (sender == 0) return std::nullopt;
  return Claim{Address::v4(sender), arp->sender_mac};
}

// The MAC in the option of this type, else `otherwise`. Nothing if an option is malformed.
std::optional<Mac> read_mac_option(Bytes options, uint8_t type, Mac otherwise) {
  while (const auto option = take<MacOption>(options)) {
    if (option->eighths == 0) return std::nullopt;
    const size_t rest = (option->eighths - 1U) * sizeof(MacOption);
    if (rest > options.size()) return std::nullopt;
    if (option->type == type && rest == 0) otherwise = option->mac;
    options = options.subspan(rest);
  }
  return options.empty() ? std::optional(otherwise) : std::nullopt;
}

// RFC 4861 §7.1. A solicitation claims its source, and an advertisement its target.
std::optional<Claim> read_discovery(Bytes payload, Mac sender) {
  const auto ip = take<Ip6Header>(payload);
  if (!ip || ip->version[0] >> 4 != 6 || ip->next_header != IPPROTO_ICMPV6) return std::nullopt;
  if (ip->hop_limit != never_routed || ntohs(ip->payload_size) > payload.size())
    return std::nullopt;
  Bytes body = payload.first(ntohs(ip->payload_size));
  if (checksum_of(*ip, body) != 0) return std::nullopt;
  const auto message = take<Discovery>(body);
  if (!message || message->code != 0 || is_group(Address::v6(message->target.data())))
    return std::nullopt;

  const bool asks = message->type == ND_NEIGHBOR_SOLICIT;
  if (!asks && message->type != ND_NEIGHBOR_ADVERT) return std::nullopt;
  if (!asks && (message->flags[0] & solicited_flag) != 0 && is_group(Address::v6(ip->to.data())))
    return std::nullopt;
  const Address address = Address::v6((asks ? ip->from : message->target).data());
  const auto mac =
      read_mac_option(body, asks ? ND_OPT_SOURCE_LINKADDR : ND_OPT_TARGET_LINKADDR, sender);
  if (!mac || !address || address.is_v4()) return std::nullopt;
  return Claim{address, *mac};
}

Buffer write_arp_request(const Claim& asker, Address target) {
  Arp arp = {.operation = htons(arp_request), .sender_mac = asker.mac};
  store_be32(arp.sender.data(), asker.address.as_v4());
  store_be32(arp.target.data(), target.as_v4());
  return join(EthernetHeader{broadcast_mac, asker.mac, htons(ETHERTYPE_ARP)}, arp);
}

// To the target's solicited-node group (RFC 4291 §2.7.1), at that group's MAC (RFC 2464 §7).
Buffer write_solicitation(const Claim& asker, Address target) {
  Discovery message = {.type = ND_NEIGHBOR_SOLICIT};
  target.write_v6(message.target.data());
  const MacOption option = {.type = ND_OPT_SOURCE_LINKADDR, .mac = asker.mac};
  const uint8_t* tail = &message.target[13];
  Ip6Header ip = {.payload_size = htons(sizeof message + sizeof option),
                  .to = {0xff, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0xff, tail[0], tail[1], tail[2]}};
  asker.address.write_v6(ip.from.data());
  message.checksum = checksum_of(ip, join(message, option));
  const Mac group = {{0x33, 0x33, 0xff, tail[0], tail[1], tail[2]}};
  return join(EthernetHeader{group, asker.mac, htons(ETHERTYPE_IPV6)}, ip, message, option);
}

}  // namespace

std::optional<Claim> read_claim(Bytes frame) {
  const auto ethernet = take<EthernetHeader>(frame);
  if (!ethernet) return std::nullopt;
  std::optional<Claim> claim;
  if (ethernet->type == htons(ETHERTYPE_ARP)) claim = read_arp(frame);
  if (ethernet->type == htons(ETHERTYPE_IPV6)) claim = read_discovery(frame, ethernet->from);
  if (!claim || !claim->mac || claim->mac.is_multicast() || is_group(claim->address))
    return std::nullopt;
  return claim;
}

Buffer write_question(const Claim& asker, Address target) {
  return target.is_v4() ? write_arp_request(asker, target) : write_solicitation(asker, target);
}

Buffer write_echo_request(Family family, uint16_t identifier) {
  if (family == Family::v6)
    return join(IcmpEcho{.type = ICMP6_ECHO_REQUEST, .identifier = htons(identifier)});
  IcmpEcho echo = {.type = ICMP_ECHO, .identifier = htons(identifier)};
  echo.checksum = static_cast<uint16_t>(~fold(sum_words(join(echo))));
  return join(echo);
}

bool is_echo_reply(Family family, Bytes packet, uint16_t identifier) {
  if (family == Family::v4) {
    const size_t header_size = packet.empty() ? 0 : (packet[0] & 0xfU) * 4;
    if (header_size < sizeof(iphdr) || header_size > packet.size()) return false;
    packet = packet.subspan(header_size);
    if (fold(sum_words(packet)) != 0xffff) return false;
  }
  const auto echo = take<IcmpEcho>(packet);
  return echo && echo->type == (family == Family::v4 ? ICMP_ECHOREPLY : ICMP6_ECHO_REPLY) &&
         echo->code == 0 && echo->identifier == htons(identifier);
}

}  // namespace leasehold::services

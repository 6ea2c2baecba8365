#pragma once

#include <chrono>

#include "base/address.h"

namespace leasehold::storm {

// A span of time, or an instant counted from the start of the run.
using Time = std::chrono::nanoseconds;

// What a client does when its turn comes.
enum class Mode : uint8_t { lease, renew, release, decline, discover, echo };

// Whose options a request carries. `mixed` deals the others out over the clients, and
// `varied` adds a second operating system, host names, and circuit-ids in text.
enum class ClientType : uint8_t { plain, uefi_pxe, uefi_http, ipxe, mixed, varied };
inline constexpr unsigned shape_count = static_cast<unsigned>(ClientType::mixed);

// The fleet, its wiring and its work. Clients and links are numbered from 0.
struct LoadPlan {
  Family family = Family::v4;
  Mode mode = Mode::lease;
  ClientType shape = ClientType::plain;

  uint32_t clients = 1000;
  uint64_t first_mac = 0x02'4c'00'00'00'00;
  uint64_t seed = 1;

  uint32_t links = 0;  // None: the clients are on the server's own wire.
  Prefix first_subnet;
  Address server;
  Address source;  // None: each relay sends from its address on its link.
  Mac relay_mac;

  uint64_t turns = 1000;
  uint32_t window = 64;
  double rate = 0;  // Turns a second. None: as fast as the window allows.
  Time timeout = std::chrono::seconds(1);
  uint8_t retries = 3;

  bool relayed() const { return links != 0; }

  Mac mac_of(uint32_t client) const {
    uint8_t wire[8];
    store_be64(wire, (first_mac + client) << 16);
    return Mac::from(wire);
  }

  std::optional<uint32_t> client_with(Mac mac) const {
    const uint64_t client = number_of(mac) - first_mac;
    return client < clients ? std::optional<uint32_t>(client) : std::nullopt;
  }

  // The link follows the MAC, so a machine is the same in every run that includes it.
  uint32_t link_of(uint32_t client) const {
    return static_cast<uint32_t>(first_mac + client) % links;
  }

  Address relay_of(uint32_t link) const {
    return Address(first_subnet.address.bits() + (Uint128{link} << first_subnet.host_bits()) + 1);
  }

  Address source_of(uint32_t link) const { return source ? source : relay_of(link); }

  std::optional<uint32_t> link_with(Address address) const {
    const Uint128 link = (address.bits() - first_subnet.address.bits()) >> first_subnet.host_bits();
    return link < links ? std::optional<uint32_t>(link) : std::nullopt;
  }

  static uint64_t number_of(Mac mac) {
    return uint64_t{load_be16(&mac.octets[0])} << 32 | load_be32(&mac.octets[2]);
  }
};

}  // namespace leasehold::storm

#pragma once

#include <chrono>
#include <mutex>

#include "base/address.h"
#include "base/descriptor.h"
#include "dataplane/kernel/netlink.h"

namespace leasehold::services {

// ICMP echo of one family, along the kernel's routes. Neither call blocks.
class Pinger {
 public:
  explicit Pinger(Family family);

  // False without a route, and when the kernel has no room for it.
  bool send(Address target);
  // Takes one packet, and returns who answered. Nothing if none waited, or it was no answer.
  std::optional<Address> receive() const;
  // None on a kernel without the family.
  const Descriptor& socket() const { return socket_; }

 private:
  enum class Route : uint8_t { none, by_gateway, on_link };

  Route route_to(Address target);
  bool may_add_neighbour();

  const Family family_;
  const uint16_t identifier_;
  const Descriptor socket_;
  std::mutex sending_;
  Netlink routes_;
  std::chrono::steady_clock::time_point neighbours_paid_until_;
};

}  // namespace leasehold::services

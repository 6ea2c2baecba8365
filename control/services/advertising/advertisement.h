#pragma once

#include <chrono>
#include <random>

#include "base/address.h"

// Router advertisements (RFC 4861), without sockets. DHCPv6 tells neither the prefix that is on the
// link nor a route, and iPXE does not even solicit until an advertisement says so.

namespace leasehold::services {

// What one interface announces.
struct Advertisement {
  Mac mac;
  std::vector<Prefix> on_link;
  bool default_route = false;

  // The ICMPv6 message, with its checksum left to the kernel.
  Buffer encode() const;

  bool operator==(const Advertisement&) const = default;
};

// RFC 4861 §6.1.1, but for the checksum.
bool is_router_solicitation(Bytes message, Address source, int hop_limit);

// When to advertise on one interface, and to whom.
class AdvertisingSchedule {
 public:
  using Time = std::chrono::milliseconds;

  explicit AdvertisingSchedule(uint64_t seed) : random_(seed) {}

  void solicited(Address by, Time now);
  // Those who are due an advertisement now. No address stands for all nodes.
  std::vector<Address> take_due(Time now);

 private:
  struct Answer {
    Address to;
    Time due;
  };

  Time between(Time least, Time most);

  std::minstd_rand random_;
  Time next_multicast_{};
  std::vector<Answer> answers_;
};

}  // namespace leasehold::services

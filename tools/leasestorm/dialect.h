#pragma once

#include <memory>

#include "tools/leasestorm/frame.h"
#include "tools/leasestorm/plan.h"
#include "tools/leasestorm/run_counters.h"

namespace leasehold::storm {

// A client's messages, by their DHCPv4 names.
enum class Step : uint8_t { idle, discover, request, renew, release, decline };
inline constexpr unsigned step_count = static_cast<unsigned>(Step::decline) + 1;

struct ClientMessage {
  Step step;
  uint32_t client;
  uint32_t xid;
  Address address;
  Bytes server_id;
  Mac server_mac;  // The next hop, where the message is not broadcast.
};

struct Reply {
  enum class Kind : uint8_t { offer, ack, nak };

  Kind kind = Kind::nak;
  Mac mac;  // None: the reply is too damaged to tell.
  uint32_t client = 0;
  uint32_t xid = 0;
  Address address;  // None: the server gives none.
  uint32_t lease_time_s = 0;
  Bytes server_id;
  std::optional<Violation> violation;

  // Returns true, for Dialect::read to return.
  bool breaks(Violation rule) {
    violation = rule;
    return true;
  }
};

// What differs between DHCPv4 and DHCPv6: the bytes.
class Dialect {
 public:
  virtual ~Dialect() = default;

  // Returns the frame's size.
  virtual size_t write(const ClientMessage& request, FrameSpace frame) = 0;
  // Fills in a blank `reply`. False unless the datagram is a reply to one of the plan's clients.
  virtual bool read(const ReceivedDatagram& datagram, Reply& reply) const = 0;
};

// The plan must outlive them.
std::unique_ptr<Dialect> make_dhcp4(const LoadPlan& plan);
std::unique_ptr<Dialect> make_dhcp6(const LoadPlan& plan);
std::unique_ptr<Dialect> make_echo(const LoadPlan& plan);

}  // namespace leasehold::storm

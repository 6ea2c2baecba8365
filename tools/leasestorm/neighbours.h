#pragma once

#include "tools/leasestorm/fleet.h"

namespace leasehold::storm {

// ARP and neighbour discovery for the relays and clients that we play. A server that sends
// through its kernel cannot reach them otherwise.
class Neighbours {
 public:
  Neighbours(const LoadPlan& plan, const Fleet& fleet) : plan_(plan), fleet_(fleet) {}

  // Writes a question for the server's MAC, and returns its size.
  size_t ask_for_server(FrameSpace out) const;
  // Learns from the frame. Returns the size of the answer, or 0 if it needs none.
  size_t receive(Bytes frame, FrameSpace answer, Time now);

  // None until it has been heard.
  Mac server_mac() const { return server_mac_; }

 private:
  size_t receive_arp(Bytes arp, FrameSpace answer, Time now);
  size_t receive_icmpv6(Mac sender_mac, Bytes ip, FrameSpace answer, Time now);
  std::optional<Mac> owner_of(Address address, Time now) const;

  const LoadPlan& plan_;
  const Fleet& fleet_;
  Mac server_mac_;
};

}  // namespace leasehold::storm

#pragma once

#include "control/server/neighbours/probes.h"
#include "control/services/neighbours/pinger.h"
#include "control/sys/network/sockets.h"

namespace leasehold::services {

// Probes through the kernel's side of the ports. A NeighbourListener hears the answers.
class SocketProber final : public server::Prober {
 public:
  server::Sending send(Address address, const Topology& topology) override;

  Pinger& pinger(Family family) { return family == Family::v4 ? pinger4_ : pinger6_; }

 private:
  bool ask_on(const Attachment& wire, Address target) const;

  sys::FrameSender frames_;
  Pinger pinger4_{Family::v4};
  Pinger pinger6_{Family::v6};
};

}  // namespace leasehold::services

#pragma once

#include "control/neighbours/prober.h"
#include "control/neighbours/sockets/pinger.h"
#include "control/network/sockets.h"

namespace leasehold {

// Probes through the kernel's side of the ports. A Listener hears the answers.
class SocketProber final : public Prober {
 public:
  Sending send(Address address, const Topology& topology) override;

  Pinger& pinger(Family family) { return family == Family::v4 ? pinger4_ : pinger6_; }

 private:
  bool ask_on(const Attachment& wire, Address target) const;

  FrameSender frames_;
  Pinger pinger4_{Family::v4};
  Pinger pinger6_{Family::v6};
};

}  // namespace leasehold

#pragma once

#include <functional>
#include <thread>

#include "control/services/neighbours/messages.h"
#include "control/services/neighbours/socket_prober.h"
#include "control/sys/network/per_interface.h"
#include "control/sys/network/socket_set.h"

namespace leasehold::services {

// Hears who uses which address on the served interfaces, and who answers a prober. Answers have
// queues of their own, so a flood of other traffic cannot make a live machine seem silent.
class NeighbourListener {
 public:
  using Callback = std::function<void(Address, Mac)>;

  // Calls back on a thread of its own.
  NeighbourListener(SocketProber& prober, Callback seen, Callback answered);
  ~NeighbourListener();

  // Listens on these interfaces and no others. Throws as PerInterface::follow does.
  void follow(const Network& network);

 private:
  void run();
  bool wait() const;
  std::vector<Claim> read_claims(const sys::SocketSet& sockets, size_t most_frames);
  void read_echoes(const Pinger& pinger) const;
  bool is_foreign(const Claim& claim) const;

  const Pinger& pinger4_;
  const Pinger& pinger6_;
  const Callback seen_;
  const Callback answered_;
  sys::SocketSet answers_;
  sys::SocketSet chatter_;

  std::mutex mutex_;  // for these two; never held while calling back
  sys::PerInterface<std::array<sys::SocketSet::Member, 2>> sockets_;
  Network network_;

  Descriptor stop_;
  std::jthread thread_;
};

}  // namespace leasehold::services

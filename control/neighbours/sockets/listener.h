#pragma once

#include <functional>
#include <thread>

#include "control/neighbours/sockets/messages.h"
#include "control/neighbours/sockets/socket_prober.h"
#include "control/network/per_interface.h"
#include "control/network/socket_set.h"

namespace leasehold {

// Hears who uses which address on the served interfaces, and who answers a prober. Answers have
// queues of their own, so a flood of other traffic cannot make a live machine seem silent.
class Listener {
 public:
  using Callback = std::function<void(Address, Mac)>;

  // Calls back on a thread of its own.
  Listener(SocketProber& prober, Callback seen, Callback answered);
  ~Listener();

  // Listens on these interfaces and no others. Throws as PerInterface::follow does.
  void follow(const Network& network);

 private:
  void run();
  bool wait() const;
  std::vector<Claim> read_claims(const SocketSet& sockets, size_t most_frames);
  void read_echoes(const Pinger& pinger) const;
  bool is_foreign(const Claim& claim) const;

  const Pinger& pinger4_;
  const Pinger& pinger6_;
  const Callback seen_;
  const Callback answered_;
  SocketSet answers_;
  SocketSet chatter_;

  std::mutex mutex_;  // for these two; never held while calling back
  PerInterface<std::array<SocketSet::Member, 2>> sockets_;
  Network network_;

  Descriptor stop_;
  std::jthread thread_;
};

}  // namespace leasehold

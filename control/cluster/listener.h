#pragma once

#include "control/cluster/peers.h"
#include "control/server/commit/write_batch.h"

namespace leasehold::cluster {

class Leadership;

// On which a node answers clients. All that it points to lives until on_demoted() returns.
struct ServiceTerms {
  struct Grace {
    Seconds ends;
    Seconds leases_end;
    server::OtherNodes others;
  };

  Leadership* leadership = nullptr;  // of the active node
  Peers* peers = nullptr;            // of that, and of one that serves alone
  std::optional<Grace> grace;        // of one that has no quorum
  bool may_lack_leases = false;      // that another node has granted
};

// The server, as its cluster drives it. All calls but the last come from the member's thread.
class LeadershipListener {
 public:
  virtual ~LeadershipListener() = default;
  // Returns once it answers clients. Throws Stopping if it is interrupted.
  virtual void on_promoted(const ServiceTerms& terms) = 0;
  // Ends what takes a while to end, and goes on answering.
  virtual void prepare_to_leave() = 0;
  // Afterwards it writes no more to the store, and has let go of the terms.
  virtual void on_demoted() = 0;
  // The store has caught up with the cluster, and each other node has that event.
  virtual void on_caught_up(Seq confirmed) = 0;
  // The store's next events do not go on from those that it has.
  virtual void on_other_history() = 0;

  // These two are for while it is promoted. The first returns at once.
  virtual void submit(server::WriteBatch batch) = 0;
  virtual Seconds longest_lease_time() = 0;

  // Whether it has a port to answer on, and room on its disk.
  virtual bool is_eligible() const = 0;
  // Whether a commit has been waiting for the disk for some seconds.
  virtual bool is_stalled() const = 0;
};

}  // namespace leasehold::cluster

#include "control/cluster/leadership.h"

#include "control/sys/log.h"

namespace leasehold::cluster {

using namespace std::chrono_literals;

Leadership::Leadership(const NodeContext& node, const ClusterState& state, bool founds)
    : is_bootstrap(founds && node.membership.predecessor().founding.empty()),
      leader_lease(node.keys, node.session, state.leader.value()),
      claim(leader_lease, node.access),
      peers(leader_lease, node.access, node.clock, node.membership.own().store),
      writer(leader_lease, node.access,
             founds ? node.follower.begin_founding()
                    : AppliedPosition{state.checkpoint.value().founding, state.head}),
      checkpointer_(leader_lease, node.access, node.store, node.config.log_bytes, node.warnings) {
  if (founds) {
    log::info("founding cluster {} from this node's store", node.config.name);
    peers.restore(node.membership.others(), state);
    checkpointer_.found(node.membership.predecessor());
  } else {
    checkpointer_.resume(state.checkpoint.value());
  }
  checkpoints_.emplace("checkpoint", [this] {
    checkpointer_.step();
    return 250ms;
  });
}

Leadership::~Leadership() { leader_lease.end("it is stepping down"); }

}  // namespace leasehold::cluster

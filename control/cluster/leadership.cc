#include "control/cluster/leadership.h"

#include "control/sys/log.h"

namespace leasehold::cluster {

using namespace std::chrono_literals;

Leadership::Leadership(const config::ClusterConfig& config, const KeySchema& keys,
                       const EtcdAccess& access, const Session& session, const Store& store,
                       LogFollower& follower, const ClusterState& state, sys::Warnings& warnings)
    : is_bootstrap(!state.checkpoint),
      leader_lease(keys, session, state.leader.value()),
      claim(leader_lease, access),
      writer(leader_lease, access,
             is_bootstrap ? follower.begin_founding()
                          : AppliedPosition{state.checkpoint->founding, state.head}),
      checkpointer_(leader_lease, access, store, config.log_bytes, warnings) {
  if (state.checkpoint) {
    checkpointer_.resume(*state.checkpoint);
  } else {
    log::info("founding cluster {} from this node's store", config.name);
    checkpointer_.found();
  }
  checkpoints_.emplace("checkpoint", [this] {
    checkpointer_.step();
    return 250ms;
  });
}

Leadership::~Leadership() { leader_lease.end("it is stepping down"); }

}  // namespace leasehold::cluster

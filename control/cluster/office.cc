#include "control/cluster/office.h"

#include "control/log/log.h"

namespace leasehold::cluster {

using namespace std::chrono_literals;

Office::Office(const ClusterConfig& config, const Layout& layout, const etcd::Access& access,
               const Session& session, const Store& store, Follower& follower,
               const ClusterState& state)
    : is_founding(!state.checkpoint),
      mandate(layout, session, state.leader.value()),
      claim(mandate, access),
      writer(mandate, access,
             is_founding ? follower.begin_founding()
                         : Position{state.checkpoint->founding, state.head}),
      checkpointer_(mandate, access, store, config.log_bytes) {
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

Office::~Office() { mandate.end("it is leaving"); }

}  // namespace leasehold::cluster

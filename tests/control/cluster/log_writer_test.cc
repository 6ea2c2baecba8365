#include "control/cluster/log_writer.h"
#include "tests/lease-db/fixture.h"

namespace leasehold::cluster {
namespace {

// Its session is never opened, so nothing is sent.
class DemotedWriter : public StoreFixture {
 protected:
  const KeySchema keys{"site-a"};
  const EtcdAccess access{config::ClusterConfig()};
  const Session session{access, 3};
  LeaderLease leader_lease{keys, session, {"pxe-1", 1, 1}};
  LogWriter writer{leader_lease, access, {}};
};

TEST_F(DemotedWriter, NeverPassesWhatItFailedToReplicate) {
  writer.add_document("cursor/ipam", "7");
  store->stage_document("cursor/ipam", "7");
  EXPECT_THROW(writer.replicate(store->staged_changes(), now), NotLeader);
  EXPECT_THROW(writer.replicate(store->staged_changes(), now), NotLeader);
}

}  // namespace
}  // namespace leasehold::cluster

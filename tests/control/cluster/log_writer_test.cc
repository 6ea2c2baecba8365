#include "control/cluster/log_writer.h"

#include "tests/lease-db/fixture.h"

namespace leasehold::cluster {
namespace {

// Its session is never opened, so nothing is sent.
class DeposedWriter : public StoreFixture {
 protected:
  const Layout layout{"site-a"};
  const etcd::Access access{ClusterConfig()};
  const Session session{access, 3};
  Mandate mandate{layout, session, {"pxe-1", 1, 1}};
  LogWriter writer{mandate, access, {}};
};

TEST_F(DeposedWriter, NeverPassesWhatItFailedToReplicate) {
  writer.add_document("cursor/ipam", "7");
  store->stage_document("cursor/ipam", "7");
  EXPECT_THROW(writer.replicate(*store, now), Deposed);
  EXPECT_THROW(writer.replicate(*store, now), Deposed);
}

}  // namespace
}  // namespace leasehold::cluster

#pragma once

#include "control/cluster/key_schema.h"
#include "control/server/commit/write_batch.h"
#include "control/server/leases/replay.h"

// The way of the changes that a node makes without its cluster. They wait in documents of its
// store, then in the cluster's inbox in etcd, and the active node replays them as events.

namespace leasehold::cluster {

class SpoolWriter final : public server::Spool {
 public:
  // It goes on behind what the store has spooled already.
  explicit SpoolWriter(const Store& store);

  void stage(Store& store, Stamp now, Bytes changes) override;
  bool may_store(std::string_view document_key) const override { return !is_shared(document_key); }
  uint64_t end() const override { return end_; }
  void stage_erasure(Store& store, uint64_t before) override;
  // Stages the changes of leases among the store's own events after `shared`.
  void stage_events(Store& store, Seq shared);

 private:
  void stage(Store& store, Stamp now, Seq known, Bytes changes);

  // The numbers of the documents that this writer has staged and not erased.
  uint64_t first_ = 0;
  uint64_t end_ = 0;
};

// Whether a spool can carry all that the store has done after that event.
bool has_only_leases_after(const Store& store, Seq shared);

// Puts a store's spool into the inbox. Throws EtcdError.
void deliver_spool(const Store& store, EtcdClient& client, const KeySchema& keys,
                   std::string_view sender);
// Empty if the spool is.
server::WriteBatch erasure_of_spool(const Store& store);

// Of a store's spool, and of records of the inbox.
std::vector<server::SpooledChange> spooled_changes(const Store& store);
std::vector<server::SpooledChange> spooled_changes(std::span<const KeyValue> inbox);

}  // namespace leasehold::cluster

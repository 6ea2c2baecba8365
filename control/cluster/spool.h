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
  // Stages the changes of leases among the store's own events after `shared`.
  void stage_events(Store& store, Seq shared);

 private:
  void stage(Store& store, Stamp now, Seq known, Bytes changes);

  uint64_t count_ = 0;  // of documents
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

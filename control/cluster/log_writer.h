#pragma once

#include "control/cluster/mandate.h"
#include "control/cluster/parcel.h"
#include "control/core/committer.h"

namespace leasehold::cluster {

// Puts each commit of the active node into etcd, before its own store has it.
class LogWriter final : public Replicator {
 public:
  // `head` may lie beyond the store's own position, by an entry that was never finished.
  LogWriter(Mandate& mandate, const etcd::Access& access, Position head);

  void add_document(const std::string& key, const std::optional<std::string>& value) override;
  // Throws Deposed.
  void replicate(Store& store, Stamp now) override;

 private:
  void append(std::string_view segment, Seq last_event);

  Mandate& mandate_;
  etcd::Client client_;
  Position position_;
  ParcelWriter parcel_;
};

}  // namespace leasehold::cluster

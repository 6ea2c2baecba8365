#pragma once

#include "control/server/index/journal_index.h"
#include "control/server/index/row_index.h"
#include "lease-db/store.h"

namespace leasehold::server {

// Finds a machine in the store, which itself knows only addresses and the numbers of events.
class StoreIndex {
 public:
  explicit StoreIndex(const Store& store) : rows(store), journal(store), store_(store) {}

  // Catches up, unless the server is busy: then that is left to whoever asks first. For one thread
  // to call every few seconds.
  void step();

  RowIndex rows;
  JournalIndex journal;

 private:
  const Store& store_;
  std::optional<Seq> head_at_last_step_;
  bool has_failed_ = false;
};

}  // namespace leasehold::server

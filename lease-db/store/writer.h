#pragma once

#include "lease-db/store/backlog.h"
#include "lease-db/store/documents.h"

namespace leasehold::db {

// All that belongs to the one writing thread. Its memory changes only after a commit succeeds.
class Writer {
 public:
  Writer(const Schema& schema, const Journal& journal, const Rows& rows, size_t max_backlog);

  void stage(Change change);
  void stage_document(std::string key, std::optional<std::string> value) {
    documents_.set(std::move(key), std::move(value));
  }
  size_t staged_bytes() const {
    return batch_.change_bytes() + waiting_.size() + documents_.bytes();
  }
  Store::StagedChanges staged_changes();
  bool commit(Stamp now);

 private:
  void append(Change change);
  void append_waiting();
  std::optional<Change> latest(const Transaction& transaction, Journal::Finder& finder,
                               Address address) const;
  void write_staged(Stamp now);
  void write_trim(Seconds now);
  bool unless_disk_full(const std::function<void()>& write) const;

  const Schema& schema_;
  const Journal& journal_;
  const Rows& rows_;
  Progress progress_;
  Backlog backlog_;
  BatchBuilder batch_;
  Buffer waiting_;  // staged changes, which join the batch a few dozen at a time
  DocumentEdits documents_;
};

}  // namespace leasehold::db

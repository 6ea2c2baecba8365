#pragma once

#include <memory>

#include "lease-db/store/batch.h"
#include "lease-db/store/documents.h"

namespace leasehold::db {

// What is stored at once, all of it or none: a batch of changes, and edits of documents.
struct Commit {
  uint64_t number = 0;  // from 1
  Stamp stamp;
  Buffer batch;  // empty if there are no changes
  DocumentEdits documents;

  // As the body of a record of the log.
  size_t encoded_size() const;
  void encode(uint8_t* out) const;
  // Throws Corruption.
  static Commit decode(uint64_t number, Bytes body);
};

using Commits = std::vector<std::shared_ptr<const Commit>>;

}  // namespace leasehold::db

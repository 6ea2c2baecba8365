#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lease-db/store.h"

namespace leasehold::server {

// What a control thread wants stored, all of it or none.
struct WriteBatch {
  std::vector<std::pair<std::string, std::optional<std::string>>> documents;  // nullopt erases
  Buffer changes;

  void put(std::string key, std::string value) {
    documents.emplace_back(std::move(key), std::move(value));
  }
  void erase(std::string key) { documents.emplace_back(std::move(key), std::nullopt); }
  void add(Change change) {
    changes.insert(changes.end(), change.bytes().begin(), change.bytes().end());
  }
};

// Keeps the changes that a node's cluster does not have, since only the cluster numbers events.
class Spool {
 public:
  virtual ~Spool() = default;
  // Stages, in the place of the changes, what is to be stored of them.
  virtual void stage(Store& store, Stamp now, Bytes changes) = 0;
  virtual bool may_store(std::string_view document_key) const = 0;
  // A position, which is beyond all that has been staged.
  virtual uint64_t end() const = 0;
  virtual void stage_erasure(Store& store, uint64_t before) = 0;
};

// A place that must have each commit before the store does. It is for one thread at a time.
class Replicator {
 public:
  virtual ~Replicator() = default;
  virtual void add_document(const std::string& key, const std::optional<std::string>& value) = 0;
  // Returns once those documents and the changes are safe there, or throws Stopping.
  virtual void replicate(Store::StagedChanges changes, Stamp now) = 0;
  // For the commit that stores what was replicated.
  virtual void stage_position(Store& store) = 0;
  // Whatever becomes of this node, the others keep each leased address for its holder until then.
  // Any thread may ask.
  virtual Seconds withheld_until() = 0;
};

}  // namespace leasehold::server

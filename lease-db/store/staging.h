#pragma once

#include "lease-db/store/contents.h"

namespace leasehold::db {

// What the next commit will store. It belongs to the committing thread.
class Staging {
 public:
  explicit Staging(Contents& contents) : contents_(contents) {}

  // Takes whole changes, end to end.
  void add(Bytes changes);
  void add_document(std::string key, std::optional<std::string> value) {
    documents_.set(std::move(key), std::move(value));
  }
  void clear();

  size_t count() const { return count_; }
  size_t bytes() const { return changes_.size() + documents_.bytes(); }
  // With each partial change completed from its address's last one.
  Bytes changes();
  // A copy, as the commit that follows the store's last.
  std::shared_ptr<const Commit> take_commit(Stamp now);

 private:
  void complete_partials();
  void look_up_previous();

  Contents& contents_;
  Buffer changes_;
  size_t count_ = 0;
  DocumentEdits documents_;

  // For completing. They are members only to keep their memory.
  static constexpr size_t nowhere = SIZE_MAX;
  std::vector<Address> partials_;
  absl::flat_hash_map<Address, size_t, AddressHash> previous_;  // an offset in `completed_`
  Buffer completed_;
};

}  // namespace leasehold::db

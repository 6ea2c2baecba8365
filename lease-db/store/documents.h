#pragma once

#include <map>

#include "lease-db/store/schema.h"

namespace leasehold::db {

// Copies of some documents that follow each other.
struct DocumentSlice {
  std::map<std::string, std::string> documents;
  std::optional<std::string> next;  // the key to go on from, if there are more
};

// The writes of one commit. The last one for a key counts, and nullopt erases.
class DocumentEdits {
 public:
  using Edits = std::map<std::string, std::optional<std::string>, std::less<>>;

  void set(std::string key, std::optional<std::string> value);
  void apply(const Schema& schema, Transaction& transaction) const;
  // To what read_documents() returned for the same prefix and key.
  void apply(std::string_view key_prefix, std::string_view from, DocumentSlice& slice) const;

  const Edits& all() const { return edits_; }
  size_t bytes() const { return bytes_; }

 private:
  Edits edits_;
  size_t bytes_ = 0;
};

std::optional<std::string> read_document(const Schema& schema, const Transaction& transaction,
                                         std::string_view key);
DocumentSlice read_documents(const Schema& schema, const Transaction& transaction,
                             std::string_view key_prefix, std::string_view from);

}  // namespace leasehold::db

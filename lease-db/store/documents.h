#pragma once

#include <map>

#include "lease-db/store/schema.h"

namespace leasehold::db {

// The writes that wait for a commit. The last one for a key counts, and nullopt erases.
class DocumentEdits {
 public:
  void set(std::string key, std::optional<std::string> value);
  void apply(const Schema& schema, Transaction& transaction) const;

  size_t bytes() const { return bytes_; }

 private:
  std::map<std::string, std::optional<std::string>> edits_;
  size_t bytes_ = 0;
};

std::optional<std::string> read_document(const Schema& schema, std::string_view key);

// Visits copies in key order, outside any transaction.
void scan_documents(const Schema& schema, std::string_view key_prefix,
                    const Store::DocumentVisitor& visit);

}  // namespace leasehold::db

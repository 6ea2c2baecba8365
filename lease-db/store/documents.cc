#include "lease-db/store/documents.h"

#include <fmt/core.h>

#include "lease-db/store/checksum.h"

namespace leasehold::db {
namespace {

constexpr size_t document_bytes_per_read = 256 << 10;

bool is_valid_key(std::string_view key) {
  return !key.empty() && key.size() <= Environment::max_key_size;
}

}  // namespace

void DocumentEdits::set(std::string key, std::optional<std::string> value) {
  if (!is_valid_key(key)) {
    throw Error(fmt::format("cannot store a name of {} bytes; use 1 to {}", key.size(),
                            Environment::max_key_size));
  }
  const auto [edit, is_new] = edits_.try_emplace(std::move(key));
  if (is_new) bytes_ += edit->first.size();
  if (edit->second) bytes_ -= edit->second->size();
  if (value) bytes_ += value->size();
  edit->second = std::move(value);
}

void DocumentEdits::apply(const Schema& schema, Transaction& transaction) const {
  for (const auto& [key, value] : edits_) {
    if (value) {
      Cursor cursor(transaction, schema.documents);
      put_checksummed(cursor, bytes_of(key), bytes_of(*value));
    } else {
      transaction.erase(schema.documents, bytes_of(key));
    }
  }
}

void DocumentEdits::apply(std::string_view key_prefix, std::string_view from,
                          DocumentSlice& slice) const {
  for (auto edit = edits_.lower_bound(from); edit != edits_.end(); ++edit) {
    const auto& [key, value] = *edit;
    if (!key.starts_with(key_prefix) || (slice.next && key >= *slice.next)) return;
    if (value) {
      slice.documents.insert_or_assign(key, *value);
    } else {
      slice.documents.erase(key);
    }
  }
}

std::optional<std::string> read_document(const Schema& schema, const Transaction& transaction,
                                         std::string_view key) {
  if (!is_valid_key(key)) return std::nullopt;
  const auto value = transaction.get(schema.documents, bytes_of(key));
  if (!value) return std::nullopt;
  std::string copy(text_of(verified({bytes_of(key), *value}, "a document")));
  schema.resident.note_read(copy.size());
  return copy;
}

DocumentSlice read_documents(const Schema& schema, const Transaction& transaction,
                             std::string_view key_prefix, std::string_view from) {
  Cursor cursor(transaction, schema.documents);
  DocumentSlice slice;
  size_t copied = 0;
  for (auto entry = cursor.seek(bytes_of(from)); entry; entry = cursor.next()) {
    const std::string_view key = text_of(entry->key);
    if (!key.starts_with(key_prefix)) break;
    if (copied >= document_bytes_per_read) {
      slice.next = key;
      break;
    }
    slice.documents.emplace_hint(slice.documents.end(), key,
                                 text_of(verified(*entry, "a document")));
    copied += key.size() + entry->value.size();
  }
  return slice;
}

}  // namespace leasehold::db

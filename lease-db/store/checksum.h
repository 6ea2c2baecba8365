#pragma once

#include <algorithm>

#include "base/bytes.h"
#include "lease-db/store/database.h"
#include "lease-db/store/failure.h"

namespace leasehold::db {

// CRC-32C, which a further call continues. The seed is not 0, so that zeroed bytes never pass.
uint32_t checksum(Bytes bytes, uint32_t so_far = 0xffffffff);

// LMDB has no checksums, so a value begins with one that covers its key and the rest of it.

inline constexpr size_t checksum_size = sizeof(uint32_t);

template <class T>
  requires std::has_unique_object_representations_v<T>
Bytes object_bytes(const T& object) {
  return {reinterpret_cast<const uint8_t*>(&object), sizeof object};
}

// Fills in the checksum that `value` begins with.
inline void write_checksum(Bytes key, std::span<uint8_t> value) {
  store(value.data(), checksum(value.subspan(checksum_size), checksum(key)));
}

// The value is `first` followed by `second`.
inline void put_checksummed(Cursor& cursor, Bytes key, Bytes first, Bytes second = {}) {
  const auto out = cursor.put(key, checksum_size + first.size() + second.size());
  std::ranges::copy(second, std::ranges::copy(first, out.begin() + checksum_size).out);
  write_checksum(key, out);
}

inline Bytes verified(Entry entry, const char* what) {
  if (entry.value.size() >= checksum_size) {
    const Bytes value = entry.value.subspan(checksum_size);
    if (load<uint32_t>(entry.value.data()) == checksum(value, checksum(entry.key))) return value;
  }
  throw Corruption(std::string(what) + " fails its checksum");
}

}  // namespace leasehold::db

#pragma once

#include <isa-l/crc.h>

#include "lease-db/bytes.h"

namespace leasehold::db {

// CRC-32C, which a further call continues. The seed is not 0, so that zeroed bytes never pass.
inline uint32_t checksum(Bytes bytes, uint32_t so_far = 0xffffffff) {
  return crc32_iscsi(const_cast<uint8_t*>(bytes.data()), static_cast<int>(bytes.size()), so_far);
}

}  // namespace leasehold::db

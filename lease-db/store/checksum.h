#pragma once

#include "lease-db/bytes.h"

namespace leasehold::db {

// CRC-32C, which a further call continues. The seed is not 0, so that zeroed bytes never pass.
uint32_t checksum(Bytes bytes, uint32_t so_far = 0xffffffff);

}  // namespace leasehold::db

#pragma once

#include "lease-db/store/failure.h"
#include "lease-db/store/schema.h"

namespace leasehold::db {

// Whether `bytes` more can be written with room to spare: even erasing needs free pages, so the
// file is allocated ahead of its use, and new data never gets the last of it.
bool make_room(const Schema& schema, uint64_t bytes);

// Whether `bytes` are so small a part of the disk's free space that nobody will miss them.
bool has_ample_room(const Schema& schema, uint64_t bytes);

bool is_disk_full(const Schema& schema, const Failure& failure);

}  // namespace leasehold::db

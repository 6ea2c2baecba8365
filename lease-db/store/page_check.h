#pragma once

#include "base/bytes.h"

namespace leasehold::db {

// LMDB trusts its file: a cut or overwritten page ends in a signal, or in a table that looks
// short. This walks every tree of `file` with bounds checks first, and throws Corruption.
void check_pages(Bytes file);

// The same for an open file. A writer may go on, if the caller holds a read transaction.
void check_file(int descriptor);

}  // namespace leasehold::db

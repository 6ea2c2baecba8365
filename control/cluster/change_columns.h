#pragma once

#include <optional>

#include "lease-db/change.h"

// A fleet's changes are alike byte for byte, so they compress far better in columns: the first byte
// of each, then the second of each, and so on. The sizes go first, since they tell where each ends.

namespace leasehold::cluster {

// Takes whole changes, end to end.
Buffer in_columns(Bytes changes);
// None if the sizes do not add up. The changes are yet to be checked.
std::optional<Buffer> from_columns(Bytes columns);

}  // namespace leasehold::cluster

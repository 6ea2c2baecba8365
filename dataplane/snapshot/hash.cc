#include "dataplane/snapshot/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>

#include "lease-db/change.h"

namespace leasehold {

uint64_t digest(Bytes identifier) {
  if (identifier.empty()) return 0;
  // Only what the store keeps counts, so that a lease has the same digest after a restart.
  const size_t size = std::min(identifier.size(), max_attribute_size);
  return XXH3_64bits(identifier.data(), size) | uint64_t{1} << 63;
}

}  // namespace leasehold

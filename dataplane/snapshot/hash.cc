#include "dataplane/snapshot/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>

#include "lease-db/change.h"

namespace leasehold {

namespace {

[[gnu::flatten, gnu::noinline]] uint64_t digest_any(const uint8_t* bytes, size_t size) {
  // Only what the store keeps counts, so that a lease has the same digest after a restart.
  return XXH3_64bits(bytes, std::min(size, max_attribute_size));
}

// The constants are digits of pi, so that zeros in an identifier do not wipe out the rest.
uint64_t fold_product(uint64_t one, uint64_t other) {
  const Uint128 product = Uint128{one ^ 0x243f6a8885a308d3} * (other ^ 0x13198a2e03707345);
  return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
}

}  // namespace

// The usual sizes take half of XXH3's steps, and no branch that depends on the kind of client.
uint64_t digest(Bytes identifier) {
  constexpr uint64_t no_mac = uint64_t{1} << 63;
  const uint8_t* const first = identifier.data();
  const size_t size = identifier.size();
  if (size == 0) return 0;
  if (size - 8 <= 24 - 8) {
    const uint64_t ends = fold_product(load<uint64_t>(first), load<uint64_t>(first + size - 8));
    return fold_product(ends + size, load<uint64_t>(first + size / 2 - 4)) | no_mac;
  }
  if (size == 7)  // a hardware type and a MAC
    return fold_product(load<uint32_t>(first), load<uint32_t>(first + 3)) | no_mac;
  return digest_any(first, size) | no_mac;
}

}  // namespace leasehold

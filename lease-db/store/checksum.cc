#include "lease-db/store/checksum.h"

#include <isa-l/crc.h>

#ifdef __x86_64__
#include <nmmintrin.h>
#endif

namespace leasehold::db {
namespace {

#ifdef __x86_64__
// ISA-L's vector code takes longer to set up than this takes for a row.
constexpr size_t longest_short = 256;

[[gnu::target("sse4.2")]] uint32_t short_checksum(Bytes bytes, uint32_t so_far) {
  size_t at = 0;
  for (; at + 8 <= bytes.size(); at += 8)
    so_far = _mm_crc32_u64(so_far, load<uint64_t>(&bytes[at]));
  for (; at < bytes.size(); ++at) so_far = _mm_crc32_u8(so_far, bytes[at]);
  return so_far;
}
#endif

}  // namespace

uint32_t checksum(Bytes bytes, uint32_t so_far) {
#ifdef __x86_64__
  if (bytes.size() <= longest_short && __builtin_cpu_supports("sse4.2"))
    return short_checksum(bytes, so_far);
#endif
  return crc32_iscsi(const_cast<uint8_t*>(bytes.data()), static_cast<int>(bytes.size()), so_far);
}

}  // namespace leasehold::db

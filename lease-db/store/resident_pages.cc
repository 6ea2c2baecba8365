#include "lease-db/store/resident_pages.h"

#include <sys/mman.h>
#include <unistd.h>

namespace leasehold::db {
namespace {

constexpr size_t max_read_bytes = 16 << 20;

}  // namespace

// A page begins with its number, which check_pages() has verified.
void ResidentPages::locate(Bytes value) {
  const uint64_t page_bytes = environment_.page_bytes();
  // In a file from a machine with larger pages, they need not be aligned.
  if (page_bytes > static_cast<uint64_t>(getpagesize())) return;
  const uint8_t* page = value.data() - reinterpret_cast<uintptr_t>(value.data()) % page_bytes;
  map_ = page - load<uint64_t>(page) * page_bytes;
}

void ResidentPages::shed() {
  read_bytes_ = 0;
  if (map_ != nullptr)
    madvise(const_cast<uint8_t*>(map_), environment_.high_water_bytes(), MADV_DONTNEED);
}

void ResidentPages::note_read(size_t bytes) {
  if ((read_bytes_ += bytes) >= max_read_bytes) shed();
}

}  // namespace leasehold::db

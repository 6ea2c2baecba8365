#include "dataplane/leases/chunk.h"

#include <sys/mman.h>

#include <new>

namespace leasehold {
namespace {

constexpr size_t huge_page = size_t{2} << 20;

}  // namespace

void* Chunk::operator new(size_t size) {
  void* memory = ::operator new(size, std::align_val_t{huge_page});
  madvise(memory, size / huge_page * huge_page, MADV_HUGEPAGE);
  return memory;
}

void Chunk::operator delete(void* memory) {
  ::operator delete(memory, std::align_val_t{huge_page});
}

}  // namespace leasehold

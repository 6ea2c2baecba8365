#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <new>

namespace leasehold::storm {

// An allocator for big tables that are read at random, where each access would else miss the TLB.
template <class T>
struct HugePages {
  using value_type = T;

  HugePages() = default;
  template <class Other>
  HugePages(const HugePages<Other>& /*other*/) {}  // NOLINT(google-explicit-constructor)

  T* allocate(size_t count) {
    void* memory = operator new(count * sizeof(T), huge_page);
    madvise(memory, count * sizeof(T), MADV_HUGEPAGE);
    return static_cast<T*>(memory);
  }
  void deallocate(T* memory, size_t /*count*/) { operator delete(memory, huge_page); }
  bool operator==(const HugePages&) const = default;

  static constexpr std::align_val_t huge_page{2 << 20};
};

}  // namespace leasehold::storm

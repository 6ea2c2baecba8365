#include "tests/dataplane/allocation/heap_watch.h"

#include <atomic>
#include <cerrno>
#include <cstddef>

namespace {

thread_local bool watched = false;
std::atomic<uint64_t> call_count{0};

void note_call() {
  if (watched) ++call_count;
}

}  // namespace

void leasehold::heap_watch::watch_this_thread() { watched = true; }
uint64_t leasehold::heap_watch::calls() { return call_count; }

// NOLINTBEGIN: the names are those of the C library and the sanitizers.
extern "C" {
#ifdef LEASEHOLD_SANITIZER

// A sanitizer owns malloc, and reports each call to these.
void __sanitizer_malloc_hook(const volatile void*, size_t) { note_call(); }
void __sanitizer_free_hook(const volatile void*) { note_call(); }

#else

void* __libc_malloc(size_t size);
void* __libc_calloc(size_t count, size_t size);
void* __libc_realloc(void* memory, size_t size);
void* __libc_memalign(size_t alignment, size_t size);
void __libc_free(void* memory);

void* malloc(size_t size) noexcept {
  note_call();
  return __libc_malloc(size);
}

void* calloc(size_t count, size_t size) noexcept {
  note_call();
  return __libc_calloc(count, size);
}

void* realloc(void* memory, size_t size) noexcept {
  note_call();
  return __libc_realloc(memory, size);
}

void* memalign(size_t alignment, size_t size) noexcept {
  note_call();
  return __libc_memalign(alignment, size);
}

void* aligned_alloc(size_t alignment, size_t size) noexcept { return memalign(alignment, size); }

int posix_memalign(void** memory, size_t alignment, size_t size) noexcept {
  *memory = memalign(alignment, size);
  return *memory != nullptr ? 0 : ENOMEM;
}

void free(void* memory) noexcept {
  note_call();
  __libc_free(memory);
}

#endif
}
// NOLINTEND

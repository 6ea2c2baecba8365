#include "control/daemon/heap.h"

#include <cstddef>

// Weak, since a build with sanitizers has no jemalloc.
extern "C" [[gnu::weak]] int mallctl(const char* name, void* old_value, size_t* old_size,
                                     void* new_value, size_t new_size);

namespace leasehold::daemon {

void return_free_memory() {
  if (mallctl == nullptr) return;
  mallctl("thread.tcache.flush", nullptr, nullptr, nullptr, 0);
  mallctl("arena.4096.purge", nullptr, nullptr, nullptr, 0);  // MALLCTL_ARENAS_ALL
  bool enabled = true;
  mallctl("background_thread", nullptr, nullptr, &enabled, sizeof enabled);
}

}  // namespace leasehold::daemon

#pragma once

#include <cstdint>

namespace leasehold::heap_watch {

// From now on this thread's calls of malloc, its relatives and free are counted, whoever makes
// them.
void watch_this_thread();

// The total of all watched threads.
uint64_t calls();

}  // namespace leasehold::heap_watch

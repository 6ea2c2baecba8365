#pragma once

namespace leasehold::daemon {

// Gives the heap's free pages back to the kernel now, and from now on some seconds after each is
// freed. By itself jemalloc does so only while the thread that freed them goes on allocating.
void return_free_memory();

}  // namespace leasehold::daemon

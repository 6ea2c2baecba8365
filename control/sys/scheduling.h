#pragma once

// Hints to the kernel's scheduler about the calling thread. They need no privilege, leave alone a
// policy that the operator has chosen, and do nothing where the kernel does not know them.

namespace leasehold::sys {

// For a thread that runs for microseconds at a time, and should get a busy core when it wakes.
void schedule_for_latency();
// For one that should wait its turn instead.
void schedule_for_throughput();

}  // namespace leasehold::sys

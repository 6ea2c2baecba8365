#pragma once

#include <span>
#include <string>
#include <thread>
#include <vector>

namespace leasehold {

// The kernel's notation: "0-3,8".
std::vector<unsigned> parse_core_list(const std::string& text);

// Those that this thread may run on, in rising order.
std::vector<unsigned> usable_cores();

// A core of its own for each worker, out of those that it is `near` while they last. The lowest
// usable core is left to the control threads and the kernel. Empty if there are too few for that.
std::vector<unsigned> choose_cores(std::vector<unsigned> usable,
                                   std::span<const std::vector<unsigned>> near);

// Moves this process's threads, and so all that they start, off the workers' cores. They stay if no
// other core is usable.
void keep_threads_off(std::span<const unsigned> workers_cores);

// Throws Error.
void pin(std::jthread& thread, unsigned core);

}  // namespace leasehold

#pragma once

#include <functional>

namespace leasehold::sys {

// Runs `step` on each thread of the process, also on those that libraries started, or start
// meanwhile. It must be safe in a signal handler, and return false with errno set if it fails;
// this then throws Error. No thread may block SIGURG, and one thread at a time may call.
void on_every_thread(const std::function<bool()>& step);

}  // namespace leasehold::sys

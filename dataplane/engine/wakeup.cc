#include "dataplane/engine/wakeup.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <ctime>

namespace leasehold {

// std::atomic::wait has no timeout, hence the futex.
void Wakeup::wait(std::chrono::microseconds at_most) {
  uint32_t expected = quiet;
  if (state_.compare_exchange_strong(expected, asleep)) {
    const timespec timeout{at_most.count() / 1'000'000, at_most.count() % 1'000'000 * 1000};
    syscall(SYS_futex, &state_, FUTEX_WAIT_PRIVATE, asleep, &timeout, nullptr, 0);
  }
  state_.exchange(quiet);
}

void Wakeup::wake() { syscall(SYS_futex, &state_, FUTEX_WAKE_PRIVATE, 1, nullptr, nullptr, 0); }

}  // namespace leasehold

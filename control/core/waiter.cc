#include "control/core/waiter.h"

namespace leasehold {

void Waiter::until(const std::function<bool()>& done, const std::function<void()>& nap) const {
  while (!done()) {
    if (abandoned_) throw Stopping();
    (pump_ ? pump_ : nap)();
  }
}

}  // namespace leasehold

#include "control/sys/periodic_thread.h"

#include <pthread.h>

#include <cstdlib>

#include "control/sys/log.h"

namespace leasehold::sys {

PeriodicThread::PeriodicThread(const char* name, Step step, Wakeup* wakeup)
    : wakeup_(wakeup != nullptr ? *wakeup : own_wakeup_),
      thread_([this, name, step = std::move(step)](const std::stop_token& stop) {
        pthread_setname_np(pthread_self(), name);
        try {
          while (!stop.stop_requested()) {
            const std::chrono::microseconds rest = step();
            if (rest.count() != 0) wakeup_.wait(rest);
          }
        } catch (const Stopping&) {
          return;
        } catch (const std::exception& failure) {
          log::error("{}", failure.what());
          std::_Exit(EXIT_FAILURE);
        }
      }) {}

PeriodicThread::~PeriodicThread() {
  thread_.request_stop();
  wakeup_.signal();
}

}  // namespace leasehold::sys

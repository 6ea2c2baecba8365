#include "control/core/duty.h"

#include <pthread.h>

#include <cstdlib>

#include "control/core/waiter.h"
#include "control/log/log.h"

namespace leasehold {

Duty::Duty(const char* name, Turn turn, Doorbell* bell)
    : bell_(bell != nullptr ? *bell : own_bell_),
      thread_([this, name, turn = std::move(turn)](const std::stop_token& stop) {
        pthread_setname_np(pthread_self(), name);
        try {
          while (!stop.stop_requested()) {
            const std::chrono::microseconds rest = turn();
            if (rest.count() != 0) bell_.wait(rest);
          }
        } catch (const Stopping&) {
          return;
        } catch (const std::exception& failure) {
          log::error("{}", failure.what());
          std::_Exit(EXIT_FAILURE);
        }
      }) {}

Duty::~Duty() {
  thread_.request_stop();
  bell_.ring();
}

}  // namespace leasehold

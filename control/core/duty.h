#pragma once

#include <functional>
#include <thread>

#include "dataplane/engine/doorbell.h"

namespace leasehold {

// A named thread that does one thing again and again, for as long as the object lives.
class Duty {
 public:
  // Returns how long to rest before the next turn, unless the bell rings.
  using Turn = std::function<std::chrono::microseconds()>;

  // An exception out of a turn is logged and ends the process: memory is never rolled back.
  Duty(const char* name, Turn turn, Doorbell* bell = nullptr);
  ~Duty();

  void ring() { bell_.ring(); }

 private:
  Doorbell own_bell_;
  Doorbell& bell_;
  std::jthread thread_;
};

}  // namespace leasehold

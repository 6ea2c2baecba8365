#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

namespace leasehold::daemon {

// Hears SIGHUP, SIGINT and SIGTERM on a thread of its own, since the main one may be waiting for
// a disk. If the process is still there some seconds after it was told to stop, this ends it.
class Signals {
 public:
  // Before any thread starts. Signals then wait for a Listening.
  Signals();
  ~Signals();

  // While it lives, a stop calls `interrupt`, which must end whatever the main thread waits for.
  class Listening {
   public:
    Listening(Signals& signals, std::function<void()> interrupt);
    Listening(const Listening&) = delete;
    ~Listening();

   private:
    Signals& signals_;
  };

  // True after a SIGHUP, and false once the process is to stop.
  bool await_reload();

 private:
  void listen();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::function<void()> interrupt_;
  bool wants_reload_ = false;
  bool wants_stop_ = false;
  bool is_over_ = false;
  std::thread thread_;
};

}  // namespace leasehold::daemon

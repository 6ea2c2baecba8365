#include "control/sys/privileges/every_thread.h"

#include <fmt/core.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <filesystem>
#include <set>
#include <system_error>
#include <thread>

#include "base/error.h"

namespace leasehold::sys {
namespace {

using namespace std::chrono_literals;

// ThreadSanitizer has a thread that takes no signal, and holds back those for the others.
#ifdef LEASEHOLD_THREAD_SANITIZER
constexpr bool signals_arrive = false;
#else
constexpr bool signals_arrive = true;
#endif

constexpr auto timeout = 30s;

std::atomic<const std::function<bool()>*> current_step;
std::atomic<int> step_error;
std::atomic<pid_t> awaited_thread;

void take_step(int /*signal*/) {
  if (awaited_thread != gettid()) return;
  const int interrupted_errno = errno;
  step_error = (*current_step)() ? 0 : errno;
  errno = interrupted_errno;
  awaited_thread = 0;
}

// Returns 0 or an errno. A thread that ends instead has done as well.
int run_on(pid_t thread) {
  step_error = 0;
  awaited_thread = thread;
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  for (int signal = SIGURG; awaited_thread != 0; signal = 0) {
    if (tgkill(getpid(), thread, signal) != 0) return errno == ESRCH ? step_error.load() : errno;
    if (std::chrono::steady_clock::now() > deadline) return ETIMEDOUT;
    std::this_thread::sleep_for(50us);
  }
  return step_error;
}

void check(pid_t thread, int error) {
  if (error == 0) return;
  awaited_thread = 0;
  throw Error(fmt::format("thread {}: {}", thread, std::generic_category().message(error)));
}

}  // namespace

void on_every_thread(const std::function<bool()>& step) {
  check(gettid(), step() ? 0 : errno);
  current_step = &step;
  struct sigaction action = {};
  action.sa_handler = take_step;
  action.sa_flags = SA_RESTART;
  sigaction(SIGURG, &action, nullptr);

  std::set<pid_t> done = {gettid()};
  for (size_t known = 0; signals_arrive && known != done.size();) {
    known = done.size();
    for (const auto& entry : std::filesystem::directory_iterator("/proc/self/task")) {
      const pid_t thread = std::stoi(entry.path().filename());
      if (done.insert(thread).second) check(thread, run_on(thread));
    }
  }
}

}  // namespace leasehold::sys

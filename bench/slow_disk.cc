// Preloaded into the server, this makes a sync take as long as a slow disk would.
//
// While the file that $SLOW_DISK names exists, it holds the disk's bytes a second. A sync pays for
// all that its own thread has written since the last one.

#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <fstream>
#include <thread>
#include <utility>

namespace {

thread_local double unsynced_bytes = 0;

ssize_t counted(ssize_t written) {
  if (written > 0) unsynced_bytes += static_cast<double>(written);
  return written;
}

std::chrono::duration<double> time_to_write(double bytes) {
  const char* path = std::getenv("SLOW_DISK");
  double bytes_a_second = 0;
  if (path != nullptr) std::ifstream(path) >> bytes_a_second;
  return std::chrono::duration<double>(bytes_a_second > 0 ? bytes / bytes_a_second : 0);
}

}  // namespace

extern "C" ssize_t pwrite(int fd, const void* data, size_t size, off_t offset) {
  return counted(syscall(SYS_pwrite64, fd, data, size, offset));
}

extern "C" ssize_t writev(int fd, const iovec* parts, int count) {
  return counted(syscall(SYS_writev, fd, parts, count));
}

extern "C" int fdatasync(int fd) {
  const auto done =
      std::chrono::steady_clock::now() + time_to_write(std::exchange(unsynced_bytes, 0));
  const auto outcome = static_cast<int>(syscall(SYS_fdatasync, fd));
  if (outcome == 0) std::this_thread::sleep_until(done);
  return outcome;
}

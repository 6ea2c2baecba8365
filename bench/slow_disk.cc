// Preloaded into the server, this makes a sync take as long as a slow disk would.
//
// While the file that $SLOW_DISK names exists, it holds the disk's bytes a second. A sync pays for
// all that its own thread has written since the last one. A write to the log is a sync too.

#include <fcntl.h>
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

// Calls `sync`, and returns no sooner than the slow disk would.
template <class Sync>
auto slowly(Sync sync) {
  const auto began = std::chrono::steady_clock::now();
  const auto outcome = sync();
  if (outcome >= 0)
    std::this_thread::sleep_until(began + time_to_write(std::exchange(unsynced_bytes, 0)));
  return outcome;
}

}  // namespace

extern "C" ssize_t pwrite(int fd, const void* data, size_t size, off_t offset) {
  const auto write = [&] { return counted(syscall(SYS_pwrite64, fd, data, size, offset)); };
  return (fcntl(fd, F_GETFL) & O_DSYNC) != 0 ? slowly(write) : write();
}

extern "C" ssize_t writev(int fd, const iovec* parts, int count) {
  return counted(syscall(SYS_writev, fd, parts, count));
}

extern "C" int fdatasync(int fd) {
  return slowly([&] { return static_cast<int>(syscall(SYS_fdatasync, fd)); });
}

// By this name the server itself calls it.
extern "C" ssize_t pwrite64(int fd, const void* data, size_t size, off64_t offset) {
  return pwrite(fd, data, size, offset);
}

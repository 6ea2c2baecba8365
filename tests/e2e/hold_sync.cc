// Preloaded into the server, this stops a sync from returning for as long as a test wants.
//
// A commit is a write to the "log", through an O_DSYNC descriptor. LMDB syncs twice in a
// checkpoint: fdatasync() for the "pages", then such a write for the "root". Each waits while
// $HOLD_SYNC has a file of its name, and says so with a file named "held".

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <thread>

namespace {

void hold(const char* name) {
  const char* directory = std::getenv("HOLD_SYNC");
  if (!directory) return;
  const std::filesystem::path gates = directory;
  while (exists(gates / name)) {
    const std::ofstream notice(gates / "held");
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

bool is_log(int fd) {
  std::error_code ignored;
  return std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(fd), ignored).filename() ==
         "data.wal";
}

}  // namespace

extern "C" int fdatasync(int fd) {
  hold("pages");
  return static_cast<int>(syscall(SYS_fdatasync, fd));
}

extern "C" ssize_t pwrite(int fd, const void* data, size_t size, off_t offset) {
  if (fcntl(fd, F_GETFL) & O_DSYNC) hold(is_log(fd) ? "log" : "root");
  return syscall(SYS_pwrite64, fd, data, size, offset);
}

// By this name the server itself calls it.
extern "C" ssize_t pwrite64(int fd, const void* data, size_t size, off64_t offset) {
  return pwrite(fd, data, size, offset);
}

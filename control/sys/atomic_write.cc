#include "control/sys/atomic_write.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <csignal>
#include <thread>

#include "base/descriptor.h"
#include "base/error.h"

namespace leasehold::sys {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr auto timeout_with_readers = 250ms;

[[noreturn]] void fail_to_write(int error) { throw Error(std::generic_category().message(error)); }

bool write_all(const Descriptor& file, std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = write(file.get(), text.data(), text.size());
    if (written < 0) return false;
    text.remove_prefix(written);
  }
  return true;
}

void make_directories(const fs::path& path) {
  if (path.empty() || access(path.c_str(), F_OK) == 0 || errno != ENOENT) return;
  make_directories(path.parent_path());
  if (mkdir(path.c_str(), 0755) == 0) chmod(path.c_str(), 0755);  // whatever the umask
}

// Returns 0, or the errno.
int replace_by_rename(const fs::path& path, std::string_view text) {
  const fs::path draft = path.parent_path() / fmt::format(".{}.new", path.filename().string());
  unlink(draft.c_str());
  const Descriptor file(open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644));
  if (!file) return errno;
  if (fchmod(file.get(), 0644) == 0 && write_all(file, text) &&
      rename(draft.c_str(), path.c_str()) == 0)
    return 0;
  const int error = errno;
  unlink(draft.c_str());
  return error;
}

// The kernel grants a write lease once nobody else has the file open, and then holds up every
// open() until it is closed. Only the file's owner may have one.
void keep_readers_out(const Descriptor& file) {
  fcntl(file.get(), F_SETSIG, SIGWINCH);  // it is ignored, where SIGIO would end the process
  const auto deadline = std::chrono::steady_clock::now() + timeout_with_readers;
  while (fcntl(file.get(), F_SETLEASE, F_WRLCK) != 0 && errno == EAGAIN &&
         std::chrono::steady_clock::now() < deadline)
    std::this_thread::sleep_for(1ms);
}

void overwrite(const fs::path& path, std::string_view text) {
  const Descriptor file(open(path.c_str(), O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  if (!file) fail_to_write(errno);
  // Room first, so that a full disk leaves the old content and not half a line.
  if (fallocate(file.get(), FALLOC_FL_KEEP_SIZE, 0, std::ssize(text)) != 0 &&
      (errno == ENOSPC || errno == EDQUOT))
    fail_to_write(errno);
  keep_readers_out(file);
  if (!write_all(file, text) || ftruncate(file.get(), std::ssize(text)) != 0) fail_to_write(errno);
  fcntl(file.get(), F_SETLEASE, F_UNLCK);  // a hook that is just starting may share the descriptor
}

}  // namespace

void write_atomically(const fs::path& path, std::string_view text) {
  struct stat found{};
  const bool exists = lstat(path.c_str(), &found) == 0;
  if (exists && !S_ISREG(found.st_mode)) throw Error("it is not a regular file");
  if (!exists) make_directories(path.parent_path());
  const int error = replace_by_rename(path, text);
  if (error == 0) return;
  // It is a mount point, or its directory is not ours to change.
  const bool is_pinned = error == EBUSY || error == EACCES || error == EPERM || error == EROFS;
  if (!exists || !is_pinned) fail_to_write(error);
  overwrite(path, text);
}

}  // namespace leasehold::sys

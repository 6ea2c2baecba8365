#include "lease-db/store/draft_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "base/text_file.h"
#include "lease-db/store/failure.h"

namespace leasehold::db {
namespace {

constexpr uint64_t max_reserve_bytes = 64 << 20;

void check_draft_call(bool succeeded, std::string_view action) {
  check(succeeded ? 0 : errno, action);
}

[[noreturn]] void refuse_to_replace() {
  throw Failure("it exists already; choose another name, or remove it first", EEXIST);
}

}  // namespace

DraftFile::DraftFile(std::filesystem::path destination) : destination_(std::move(destination)) {
  if (struct stat status{}; lstat(destination_.c_str(), &status) == 0) refuse_to_replace();
  const auto parent = destination_.has_parent_path() ? destination_.parent_path() : ".";
  directory_ = Descriptor(open(parent.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  check_draft_call(bool(directory_), "open its directory");
  // With no name, it goes even if the process is killed. NFS, for one, cannot do that.
  file_ = Descriptor(openat(directory_.get(), ".", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600));
  path_ = fmt::format("/proc/self/fd/{}", file_.get());
  if (file_ && file_exists(path_)) return;
  path_ = destination_.string() + ".partial-XXXXXX";
  file_ = Descriptor(mkostemp(path_.data(), O_CLOEXEC));
  check_draft_call(bool(file_), "create it");
  is_named_ = true;
}

DraftFile::~DraftFile() {
  if (is_named_) unlink(path_.c_str());
}

void DraftFile::require_room(uint64_t bytes) const {
  struct statvfs disk{};
  // Some file systems tell no size.
  if (fstatvfs(file_.get(), &disk) != 0 || disk.f_blocks == 0) return;
  const uint64_t reserve = std::min(max_reserve_bytes, disk.f_blocks * disk.f_frsize / 4);
  if (disk.f_bavail * disk.f_frsize >= bytes + reserve) return;
  throw Failure(fmt::format("it would leave less than {} KiB free on its disk; free some space, or "
                            "write it to another disk",
                            reserve >> 10),
                ENOSPC);
}

void DraftFile::publish() const {
  check_draft_call(fsync(file_.get()) == 0, "sync it");
  const char* const from = path_.c_str();
  const char* const to = destination_.c_str();
  // Each file system has one of these two ways.
  const bool is_placed =
      linkat(AT_FDCWD, from, AT_FDCWD, to, AT_SYMLINK_FOLLOW) == 0 ||
      (is_named_ && renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0);
  if (!is_placed && errno == EEXIST) refuse_to_replace();
  check_draft_call(is_placed, "give it its name");
  check_draft_call(fsync(directory_.get()) == 0, "sync its directory");
}

}  // namespace leasehold::db

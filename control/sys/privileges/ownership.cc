#include "control/sys/privileges/ownership.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <system_error>

#include "base/descriptor.h"
#include "base/error.h"
#include "lease-db/store/file_names.h"

namespace leasehold::sys {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view store_files[] = {db::data_file,          db::draft_file,   db::log_file,
                                            db::abandoned_log_file, db::readers_file, db::lock_file,
                                            db::witness_file};

// Whatever becomes of its name, this is the file that was looked at.
class OwnedFile {
 public:
  OwnedFile(int directory, const fs::path& name, fs::path path, int flags)
      : path_(std::move(path)), handle_(openat(directory, name.c_str(), flags | O_CLOEXEC)) {
    check(handle_ && fstat(handle_.get(), &status_) == 0, "open");
  }

  const struct stat& status() const { return status_; }
  fs::directory_iterator entries() const { return fs::directory_iterator(path_); }

  OwnedFile entry(const fs::path& name, int flags = O_PATH | O_NOFOLLOW) const {
    return {handle_.get(), name, path_ / name, flags};
  }

  // The sync keeps a power cut from taking the new directory, and the leases in it.
  void make_directory(const fs::path& name, mode_t mode) const {
    if (mkdirat(handle_.get(), name.c_str(), mode) != 0) {
      return check(errno == EEXIST, fmt::format("make {} in", name.string()));
    }
    check(fsync(entry(".", O_RDONLY).handle_.get()) == 0, "sync");
  }

  OwnedFile subdirectory(const fs::path& name) const {
    OwnedFile found = entry(name);
    if (!S_ISLNK(found.status_.st_mode)) return entry(name, O_PATH | O_NOFOLLOW | O_DIRECTORY);
    const bool others_may_swap =
        (status_.st_mode & (S_IWGRP | S_IWOTH)) != 0 && (status_.st_mode & S_ISVTX) == 0;
    if (found.status_.st_uid == 0 && status_.st_uid == 0 && !others_may_swap)
      return entry(name, O_PATH | O_DIRECTORY);
    throw Error(
        fmt::format("{} is a symbolic link that others than root can change; configure the path "
                    "that it leads to",
                    found.path_.string()));
  }

  // With a second name, it could be any file of the disk.
  bool is_only(mode_t kind) const {
    return (status_.st_mode & S_IFMT) == kind && status_.st_nlink == 1;
  }

  void give(uid_t owner) const {
    if (status_.st_uid == owner) return;
    check(fchownat(handle_.get(), "", owner, -1, AT_EMPTY_PATH) == 0, "change the owner of");
  }

 private:
  void check(bool succeeded, std::string_view action) const {
    if (succeeded) return;
    throw Error(fmt::format("cannot {} {}: {}; check the path, and start the server as root",
                            action, path_.string(), std::generic_category().message(errno)));
  }

  fs::path path_;
  Descriptor handle_;
  struct stat status_{};
};

OwnedFile reach_directory(const fs::path& path) {
  fs::path whole = fs::absolute(path);
  if (!whole.has_filename()) whole = whole.parent_path();
  const fs::path names = whole.relative_path();
  OwnedFile directory(AT_FDCWD, "/", "/", O_PATH);
  for (auto name = names.begin(); name != names.end(); ++name) {
    directory.make_directory(*name, std::next(name) == names.end() ? 0750 : 0755);
    directory = directory.subdirectory(*name);
  }
  return directory;
}

}  // namespace

void give_data_directory(const fs::path& path, uid_t owner) {
  const OwnedFile directory = reach_directory(path);
  bool is_shared = (directory.status().st_mode & S_ISVTX) != 0;
  for (const fs::directory_entry& entry : directory.entries()) {
    const std::string name = entry.path().filename();
    if (std::ranges::count(store_files, name) == 0) {
      is_shared |= name != "lost+found" && !name.starts_with(db::former_store_prefix) &&
                   !fs::is_socket(entry.symlink_status());
    } else if (const OwnedFile file = directory.entry(name); file.is_only(S_IFREG)) {
      file.give(owner);
    }
  }
  if (!is_shared) directory.give(owner);
}

void give_socket(const fs::path& path, uid_t owner) {
  const OwnedFile socket = reach_directory(fs::absolute(path).parent_path()).entry(path.filename());
  if (socket.is_only(S_IFSOCK)) socket.give(owner);
}

}  // namespace leasehold::sys

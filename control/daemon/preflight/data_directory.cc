#include <fmt/core.h>
#include <linux/magic.h>

#include <algorithm>

#include "control/daemon/preflight/checks.h"
#include "lease-db/store/file_names.h"

namespace leasehold::daemon::preflight {
namespace {

constexpr char data_dir_topic[] = "data-dir";

// An empty store takes a few MiB. A million leases, with their events and log, take some hundreds.
constexpr uint64_t least_free_bytes = 8 << 20, ample_free_bytes = 1 << 30;

// LMDB's locks and maps do not hold across hosts.
constexpr uint64_t remote_types[] = {NFS_SUPER_MAGIC,  CIFS_SUPER_MAGIC, SMB2_SUPER_MAGIC,
                                     CEPH_SUPER_MAGIC, V9FS_MAGIC,       AFS_FS_MAGIC};

Path nearest_existing(const Machine& machine, Path path) {
  while (!machine.has(path) && path.has_relative_path()) path = path.parent_path();
  return path;
}

bool check_access(const Machine& machine, const Path& directory, const Path& existing,
                  Report& report) {
  const std::string user = shell_word(machine.effective_user());
  const std::string word = shell_word(directory.native());
  bool is_open = machine.may_read_and_write(existing);
  if (!is_open) {
    report.fail(data_dir_topic, fmt::format("{} is closed to this user", existing.native()),
                {fmt::format("install -d -m 0750 -o {} {}", user, word)});
  }
  for (const char* name : {db::data_file, db::log_file, db::readers_file, db::lock_file}) {
    const Path file = directory / name;
    if (!machine.has(file) || machine.may_read_and_write(file)) continue;
    report.fail(data_dir_topic, fmt::format("{} is closed to this user", file.native()),
                {fmt::format("chown {} {}", user, shell_word(file.native()))});
    is_open = false;
  }
  return is_open;
}

void check_file_system(const std::string& name, const FileSystemInfo& disk, Report& report) {
  const std::string room = fmt::format("{} has {} MiB free", name, disk.free_bytes >> 20);
  if (std::ranges::count(remote_types, disk.type) != 0) {
    report.fail(data_dir_topic, name + " is on a network file system; the store needs a local one");
  } else if (disk.free_bytes < least_free_bytes) {
    report.fail(data_dir_topic, room + "; free some space, or choose another disk");
  } else if (disk.type == TMPFS_MAGIC || disk.type == RAMFS_MAGIC) {
    report.warn(data_dir_topic,
                name + " is in memory, so a reboot forgets every lease; choose a disk");
  } else if (disk.free_bytes < ample_free_bytes) {
    report.warn(data_dir_topic, room + ", and no lease is granted once that is full");
  } else {
    report.pass(data_dir_topic, room + ", on a local disk");
  }
}

}  // namespace

void check_data_directory(const Machine& machine, const Path& directory, Report& report) {
  const Path existing = nearest_existing(machine, directory);
  if (!machine.is_directory(existing))
    return report.fail(data_dir_topic,
                       existing.native() + " is not a directory; choose another data-dir");
  const FileSystemInfo disk = machine.file_system(existing);
  if (disk.is_read_only)
    return report.fail(data_dir_topic, existing.native() + " is on a read-only file system");
  if (!check_access(machine, directory, existing, report)) return;
  const bool was_used =
      machine.has(directory / db::witness_file) || machine.has(directory / db::readers_file);
  if (was_used && !machine.has(directory / db::data_file)) {
    return report.fail(data_dir_topic, directory.native() +
                                           " has lost its data.mdb; restore a backup, or move the "
                                           "directory aside to start with no leases");
  }
  check_file_system(directory, disk, report);
}

}  // namespace leasehold::daemon::preflight

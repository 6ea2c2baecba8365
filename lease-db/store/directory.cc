#include "lease-db/store/directory.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/fault_point.h"
#include "base/text_file.h"
#include "lease-db/store/failure.h"
#include "lease-db/store/page_check.h"
#include "lease-db/store/schema.h"

namespace leasehold::db {
namespace {

namespace fs = std::filesystem;

constexpr off_t reader_table_bytes = off_t{64} * (Environment::max_readers + 24);

void check_call(bool succeeded, const char* action, const fs::path& path) {
  const int code = succeeded ? 0 : errno;
  check(code, fmt::format("{} {}", action, path.string()));
}

Descriptor open_file(const fs::path& path, int flags) {
  Descriptor file(::open(path.c_str(), flags | O_CLOEXEC, 0640));
  check_call(bool(file), "open", path);
  return file;
}

void sync_directory(const fs::path& path) {
  check_call(fsync(open_file(path, O_RDONLY | O_DIRECTORY).get()) == 0, "sync", path);
}

void make_directories(const fs::path& path) {
  if (file_exists(path)) return;
  make_directories(path.parent_path());
  check_call(mkdir(path.c_str(), 0750) == 0 || errno == EEXIST, "create", path);
  sync_directory(path.parent_path());
}

Descriptor take_lock(const fs::path& path) {
  Descriptor lock = open_file(path, O_RDWR | O_CREAT);
  const bool taken = flock(lock.get(), LOCK_EX | LOCK_NB) == 0;
  if (!taken && errno == EWOULDBLOCK) {
    throw Failure(
        "the store is in use by another server; stop that one, or give this one a "
        "data-dir of its own",
        EWOULDBLOCK);
  }
  check_call(taken, "lock", path);
  return lock;
}

bool is_missing(const fs::path& path) {
  struct stat status{};
  return lstat(path.c_str(), &status) != 0 && errno == ENOENT;
}

void leave_witness(const fs::path& directory) {
  if (!is_missing(directory / witness_file)) return;
  open_file(directory / witness_file, O_WRONLY | O_CREAT);
  sync_directory(directory);
}

// Each has the first number that is free.
fs::path make_folder_for_former_store(const fs::path& directory) {
  for (unsigned number = 1;; ++number) {
    fs::path folder = directory / fmt::format("{}{}", former_store_prefix, number);
    const bool is_made = mkdir(folder.c_str(), 0750) == 0;
    check_call(is_made || errno == EEXIST, "create", folder);
    if (!is_made) continue;
    sync_directory(directory);
    return folder;
  }
}

}  // namespace

Directory::Directory(fs::path path) : path_(std::move(path)) {
  if (path_.empty()) throw Error("the store's directory has no name; set data-dir");
  make_directories(fs::absolute(path_));
  lock_ = take_lock(path_ / lock_file);
}

Environment Directory::open(uint64_t map_bytes) const {
  if (is_missing(path_ / data_file)) {
    if (!is_missing(path_ / witness_file) || !is_missing(path_ / readers_file))
      throw Corruption("the file is missing, though a server has used this directory");
    create_database(map_bytes);
  }
  check_file(open_file(path_ / data_file, O_RDONLY | O_NONBLOCK).get());
  leave_witness(path_);
  // LMDB writes its table of readers through a map, where a full disk would be a SIGBUS.
  check(posix_fallocate(open_file(path_ / readers_file, O_RDWR | O_CREAT).get(), 0,
                        reader_table_bytes),
        "allocate lock.mdb");
  return {path_, MDB_NOTLS | (fault_point("checkpoint-without-sync") ? MDB_NOMETASYNC : 0U),
          map_bytes};
}

Descriptor Directory::open_log(const LogState& state) const {
  if (state.is_in_use() && is_missing(path_ / log_file)) return Descriptor();
  Descriptor log =
      open_file(path_ / log_file, O_RDWR | O_CREAT | (fault_point("no-sync") ? 0 : O_DSYNC));
  sync_directory(path_);
  return log;
}

bool Directory::is_log_abandoned() const {
  return is_missing(path_ / log_file) && !is_missing(path_ / abandoned_log_file);
}

void Directory::remove_abandoned_log() const {
  const fs::path path = path_ / abandoned_log_file;
  check_call(unlink(path.c_str()) == 0, "remove", path);
}

bool Directory::has_lost(const char* name, int descriptor) const {
  struct stat opened{};
  struct stat named{};
  if (fstat(descriptor, &opened) != 0) return false;
  if (stat((path_ / name).c_str(), &named) != 0) return opened.st_nlink == 0 || errno == ENOENT;
  return named.st_ino != opened.st_ino;
}

// The file gets its name only when it is whole, so a short one is never mistaken for a new one.
void Directory::create_database(uint64_t map_bytes) const {
  Schema::create(Environment(clear_draft(), MDB_NOSUBDIR | MDB_NOLOCK, map_bytes));
  adopt_draft();
}

fs::path Directory::clear_draft() const {
  fs::path draft = path_ / draft_file;
  check_call(unlink(draft.c_str()) == 0 || errno == ENOENT, "remove", draft);
  return draft;
}

void Directory::adopt_draft() const {
  const fs::path draft = path_ / draft_file;
  check_call(rename(draft.c_str(), (path_ / data_file).c_str()) == 0, "rename", draft);
  sync_directory(path_);
}

// After a crash in between, the witness keeps a server from starting with no leases.
fs::path Directory::replace_with_draft() const {
  const fs::path draft = path_ / draft_file;
  check_call(chmod(draft.c_str(), 0640) == 0, "change the mode of", draft);
  leave_witness(path_);
  fs::path former = move_store_aside();
  adopt_draft();
  return former;
}

// Into a folder within, since the directory may be a mount point, or its parent closed to the user.
fs::path Directory::move_store_aside() const {
  fs::path folder;
  for (const char* name : {data_file, log_file, abandoned_log_file}) {
    if (is_missing(path_ / name)) continue;
    if (folder.empty()) folder = make_folder_for_former_store(path_);
    check_call(rename((path_ / name).c_str(), (folder / name).c_str()) == 0, "move", path_ / name);
    sync_directory(folder);
  }
  return folder;
}

fs::path database_at(const fs::path& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored) ? path / data_file : path;
}

Descriptor keep_servers_out(const fs::path& database) {
  std::error_code ignored;
  const fs::path file = fs::weakly_canonical(database, ignored);
  if (file.filename() != data_file) return Descriptor();
  Descriptor lock(::open((file.parent_path() / lock_file).c_str(), O_RDONLY | O_CLOEXEC));
  if (lock && flock(lock.get(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw Failure("a server is using this store; `leasectl verify` with no path checks it",
                  EWOULDBLOCK);
  }
  return lock;
}

}  // namespace leasehold::db

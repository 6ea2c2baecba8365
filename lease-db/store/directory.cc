#include "lease-db/store/directory.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "lease-db/store/failure.h"
#include "lease-db/store/page_check.h"
#include "lease-db/store/schema.h"

namespace leasehold::db {
namespace {

namespace fs = std::filesystem;

constexpr const char* data_file = "data.mdb";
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
  if (access(path.c_str(), F_OK) == 0) return;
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

void check_file(const fs::path& path) {
  const Descriptor file = open_file(path, O_RDONLY);
  const off_t size = lseek(file.get(), 0, SEEK_END);
  if (size <= 0) throw Damage("the file is empty");
  void* start = mmap(nullptr, size, PROT_READ, MAP_SHARED, file.get(), 0);
  check_call(start != MAP_FAILED, "map", path);
  const auto unmap = [size](void* mapped) { munmap(mapped, size); };
  const std::unique_ptr<void, decltype(unmap)> mapping(start, unmap);
  check_pages({static_cast<const uint8_t*>(start), static_cast<size_t>(size)});
}

}  // namespace

Directory::Directory(fs::path path) : path_(std::move(path)) {
  if (path_.empty()) throw Error("the store's directory has no name; set data-dir");
  make_directories(fs::absolute(path_));
  lock_ = take_lock(path_ / "server.lock");
}

Environment Directory::open(uint64_t map_bytes) const {
  struct stat status{};
  if (lstat((path_ / data_file).c_str(), &status) != 0 && errno == ENOENT) {
    create_database(map_bytes);
  }
  check_file(path_ / data_file);
  // LMDB writes its table of readers through a map, where a full disk would be a SIGBUS.
  check(
      posix_fallocate(open_file(path_ / "lock.mdb", O_RDWR | O_CREAT).get(), 0, reader_table_bytes),
      "allocate lock.mdb");
  return {path_, MDB_NOTLS, map_bytes};
}

// The file gets its name only when it is whole, so a short one is never mistaken for a new one.
void Directory::create_database(uint64_t map_bytes) const {
  const fs::path draft = path_ / "data.mdb.new";
  check_call(unlink(draft.c_str()) == 0 || errno == ENOENT, "remove", draft);
  Schema::create(Environment(draft, MDB_NOSUBDIR | MDB_NOLOCK, map_bytes));
  check_call(rename(draft.c_str(), (path_ / data_file).c_str()) == 0, "rename", draft);
  sync_directory(path_);
}

}  // namespace leasehold::db

#include "lease-db/store/space.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

namespace leasehold::db {
namespace {

constexpr uint64_t spare_bytes = 1 << 20;
constexpr uint64_t max_growth_bytes = 64 << 20;

uint64_t file_size_of(int file) {
  struct stat status{};
  check(fstat(file, &status) == 0 ? 0 : errno, "measure the database's file");
  return status.st_size;
}

bool grow(int file, uint64_t from, uint64_t to) {
  return posix_fallocate(file, static_cast<off_t>(from), static_cast<off_t>(to - from)) == 0;
}

}  // namespace

bool make_room(const Schema& schema, uint64_t bytes) {
  const int file = schema.environment.descriptor();
  const uint64_t size = file_size_of(file);
  const uint64_t wanted = schema.environment.high_water_bytes() + bytes + spare_bytes;
  if (size >= wanted) return true;
  const uint64_t ample = wanted + std::min(wanted / 8, max_growth_bytes);
  if (grow(file, size, ample) || grow(file, size, wanted)) return true;
  return size >= schema.live_bytes() + bytes + spare_bytes;
}

bool has_ample_room(const Schema& schema, uint64_t bytes) {
  struct statvfs disk{};
  // Some file systems tell no size.
  if (fstatvfs(schema.environment.descriptor(), &disk) != 0 || disk.f_blocks == 0) return true;
  return disk.f_bavail * disk.f_frsize / 16 >= bytes;
}

bool is_disk_full(const Schema& schema, const Failure& failure) {
  const int code = failure.code();
  if (code == ENOSPC || code == EDQUOT || code == EFBIG || code == MDB_MAP_FULL) return true;
  // LMDB reports a short write as EIO.
  struct statvfs disk{};
  return code == EIO && fstatvfs(schema.environment.descriptor(), &disk) == 0 &&
         disk.f_bavail * disk.f_frsize < spare_bytes;
}

}  // namespace leasehold::db

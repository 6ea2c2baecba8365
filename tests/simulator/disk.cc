#include "tests/simulator/disk.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <filesystem>
#include <ranges>

#include "lease-db/error.h"
#include "lease-db/store.h"
#include "tests/support/test_server.h"

namespace leasehold::test {
namespace {

Disk* the_disk = nullptr;

std::pair<dev_t, ino_t> identity_of(int descriptor) {
  struct stat status{};
  fstat(descriptor, &status);
  return {status.st_dev, status.st_ino};
}

}  // namespace

Disk::Disk() : directory_(make_directory()) {
  static_cast<void>(Store(directory_));
  file_ = open((directory_ + "/data.mdb").c_str(), O_RDWR | O_CLOEXEC);
  if (file_ < 0) throw Error("cannot open the store in " + directory_);
  the_disk = this;
}

Disk::~Disk() {
  the_disk = nullptr;
  close(file_);
  std::filesystem::remove_all(directory_);
}

Disk* Disk::under(int descriptor) {
  const bool is_ours =
      the_disk != nullptr && identity_of(descriptor) == identity_of(the_disk->file_);
  return is_ours ? the_disk : nullptr;
}

// LMDB writes its root in place, through a descriptor that syncs each write by itself.
bool Disk::begin_write(int descriptor, off_t offset, size_t size) {
  const bool syncs_itself = (fcntl(descriptor, F_GETFL) & O_DSYNC) != 0;
  if (full_ && offset >= 2 * sysconf(_SC_PAGESIZE)) return false;
  if (!syncs_itself || is_cut()) {
    Sector sector;
    const auto step = std::ssize(sector.former);
    const off_t end = offset + static_cast<off_t>(size);
    for (sector.offset = offset / step * step; sector.offset < end; sector.offset += step) {
      if (pread(file_, sector.former.data(), step, sector.offset) != step) sector.former = {};
      (is_cut() ? after_cut_ : unsynced_).push_back(sector);
    }
  }
  count_operation();
  return true;
}

void Disk::sync() {
  if (!is_cut()) unsynced_.clear();
  count_operation();
}

void Disk::count_operation() {
  if (operations_left_ && !is_cut()) --*operations_left_;
}

void Disk::take_back(const Sector& sector) const {
  if (syscall(SYS_pwrite64, file_, sector.former.data(), sector.former.size(), sector.offset) < 0)
    throw Error("cannot write to " + directory_);
}

void Disk::recover_from_kill() {
  for (const Sector& sector : std::views::reverse(after_cut_)) take_back(sector);
  after_cut_.clear();
  call_off_cut();
}

size_t Disk::recover_from_power_loss(Dice& dice) {
  recover_from_kill();
  const unsigned lost_percent = dice.among(std::array{10U, 50U, 100U});
  size_t lost = 0;
  for (const Sector& sector : std::views::reverse(unsynced_)) {
    if (!dice.percent(lost_percent)) continue;
    take_back(sector);
    ++lost;
  }
  unsynced_.clear();
  return lost;
}

}  // namespace leasehold::test

namespace {

using leasehold::test::Disk;

ssize_t no_space() {
  errno = ENOSPC;
  return -1;
}

}  // namespace

// The stand-ins take the C library's symbols, whatever its headers rename them to.
ssize_t write_at(int descriptor, const void* data, size_t size, off_t offset) asm("pwrite");
ssize_t write_parts(int descriptor, const iovec* parts, int count) asm("writev");
int sync_data(int descriptor) asm("fdatasync");

ssize_t write_at(int descriptor, const void* data, size_t size, off_t offset) {
  Disk* disk = Disk::under(descriptor);
  if (disk != nullptr && !disk->begin_write(descriptor, offset, size)) return no_space();
  return syscall(SYS_pwrite64, descriptor, data, size, offset);
}

ssize_t write_parts(int descriptor, const iovec* parts, int count) {
  if (Disk* disk = Disk::under(descriptor)) {
    size_t size = 0;
    for (const iovec& part : std::span(parts, count)) size += part.iov_len;
    if (!disk->begin_write(descriptor, lseek(descriptor, 0, SEEK_CUR), size)) return no_space();
  }
  return syscall(SYS_writev, descriptor, parts, count);
}

int sync_data(int descriptor) {
  if (Disk* disk = Disk::under(descriptor)) disk->sync();
  return 0;
}

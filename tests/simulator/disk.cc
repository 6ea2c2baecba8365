#include "tests/simulator/disk.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <filesystem>
#include <ranges>

#include "base/error.h"
#include "lease-db/store.h"
#include "tests/support/test_server.h"

namespace leasehold::test {
namespace {

Disk* the_disk = nullptr;

struct stat status_of(int descriptor) {
  struct stat status{};
  fstat(descriptor, &status);
  return status;
}

}  // namespace

Disk::Disk() : directory_(make_directory()) {
  const bool is_made = Store(directory_).close();
  database_ = Descriptor(open((directory_ + "/data.mdb").c_str(), O_RDWR | O_CLOEXEC));
  log_ = Descriptor(open((directory_ + "/data.wal").c_str(), O_RDWR | O_CLOEXEC));
  if (!is_made || !database_ || !log_) throw Error("cannot open the store in " + directory_);
  the_disk = this;
}

Disk::~Disk() {
  the_disk = nullptr;
  std::filesystem::remove_all(directory_);
}

Disk* Disk::under(int descriptor) {
  return the_disk != nullptr && the_disk->own_file(descriptor) >= 0 ? the_disk : nullptr;
}

// This disk's descriptor of the same file, or -1.
int Disk::own_file(int descriptor) const {
  const struct stat theirs = status_of(descriptor);
  for (const int file : {database_.get(), log_.get()}) {
    const struct stat own = status_of(file);
    if (own.st_dev == theirs.st_dev && own.st_ino == theirs.st_ino) return file;
  }
  return -1;
}

// LMDB writes its root in place, in the first two pages.
bool Disk::has_room(int file, off_t offset, size_t size) const {
  if (room_ == Room::ample) return true;
  if (file == database_.get()) return offset < 2 * sysconf(_SC_PAGESIZE);
  return room_ == Room::only_in_place &&
         offset + static_cast<off_t>(size) <= status_of(file).st_size;
}

// A write through a descriptor with O_DSYNC is followed by a sync of just its own sectors, and the
// server may die between the two.
bool Disk::begin_write(int descriptor, off_t offset, size_t size) {
  Sector sector{own_file(descriptor)};
  if (!has_room(sector.file, offset, size)) return false;
  const auto step = std::ssize(sector.former);
  const off_t begin = offset / step * step;
  const off_t end = offset + static_cast<off_t>(size);
  for (sector.offset = begin; sector.offset < end; sector.offset += step) {
    if (pread(sector.file, sector.former.data(), step, sector.offset) != step) sector.former = {};
    (is_cut() ? after_cut_ : unsynced_).push_back(sector);
  }
  const bool syncs_itself = (fcntl(descriptor, F_GETFL) & O_DSYNC) != 0;
  // LMDB's root is a single sector, which cannot be torn.
  const bool is_one_step = syncs_itself && sector.file == database_.get();
  if (!is_one_step) count_operation();
  if (!syncs_itself) return true;
  std::erase_if(unsynced_, [&](const Sector& each) {
    return !is_cut() && each.file == sector.file && each.offset >= begin && each.offset < end;
  });
  count_operation();
  return true;
}

void Disk::sync(int descriptor) {
  const int file = own_file(descriptor);
  if (!is_cut()) std::erase_if(unsynced_, [&](const Sector& each) { return each.file == file; });
  count_operation();
}

void Disk::count_operation() {
  if (operations_left_ && !is_cut()) --*operations_left_;
}

void Disk::end_leases(const Sector& sector) const {
  if (syscall(SYS_pwrite64, sector.file, sector.former.data(), sector.former.size(),
              sector.offset) < 0)
    throw Error("cannot write to " + directory_);
}

void Disk::recover_from_kill() {
  for (const Sector& sector : std::views::reverse(after_cut_)) end_leases(sector);
  after_cut_.clear();
  call_off_cut();
}

Disk::Loss Disk::recover_from_power_loss(Dice& dice) {
  recover_from_kill();
  const unsigned lost_percent = dice.among(std::array{10U, 50U, 100U});
  Loss lost;
  for (const Sector& sector : std::views::reverse(unsynced_)) {
    if (!dice.percent(lost_percent)) continue;
    end_leases(sector);
    ++(sector.file == log_.get() ? lost.of_log : lost.of_database);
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
[[gnu::alias("pwrite")]] ssize_t write_at_64(int, const void*, size_t, off_t) asm("pwrite64");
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
  if (Disk* disk = Disk::under(descriptor)) disk->sync(descriptor);
  return 0;
}

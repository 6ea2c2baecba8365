#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "base/bytes.h"
#include "base/descriptor.h"
#include "tests/simulator/dice.h"

namespace leasehold::test {

// The disk under the real store. It stands in for the C library's writes and syncs of data.mdb and
// data.wal, and remembers how to take back every sector that no sync has covered. There is one at a
// time.
class Disk {
 public:
  // Makes a directory with an empty store.
  Disk();
  ~Disk();
  Disk(const Disk&) = delete;
  Disk& operator=(const Disk&) = delete;

  const std::string& directory() const { return directory_; }
  // A full disk still takes writes in place, as the log's are, unless it copies on write.
  enum class Room : uint8_t { ample, only_in_place, none };
  void set_room(Room room) { room_ = room; }
  bool is_full() const { return room_ != Room::ample; }

  // The server dies after so many more writes and syncs. The call under way still returns, but
  // nothing that it does from then on counts.
  void cut_after(unsigned operations) { operations_left_ = operations; }
  void call_off_cut() { operations_left_.reset(); }
  bool is_cut() const { return operations_left_ == 0U; }

  // Once the store is closed. The kernel's cache outlives a kill, but not a loss of power.
  void recover_from_kill();
  // The numbers of sectors that were written and are lost.
  struct Loss {
    size_t of_database = 0;
    size_t of_log = 0;
  };
  Loss recover_from_power_loss(Dice& dice);

  // For the stand-ins. Null unless the descriptor is of one of the two files.
  static Disk* under(int descriptor);
  // False if there is no room.
  bool begin_write(int descriptor, off_t offset, size_t size);
  void sync(int descriptor);

 private:
  struct Sector {
    int file = -1;
    off_t offset = 0;
    std::array<uint8_t, 512> former{};
  };

  int own_file(int descriptor) const;
  bool has_room(int file, off_t offset, size_t size) const;
  void count_operation();
  void end_leases(const Sector& sector) const;

  std::string directory_;
  Descriptor database_;
  Descriptor log_;
  Room room_ = Room::ample;
  std::optional<unsigned> operations_left_;
  std::vector<Sector> unsynced_;
  std::vector<Sector> after_cut_;
};

}  // namespace leasehold::test

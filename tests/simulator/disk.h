#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "lease-db/bytes.h"
#include "tests/simulator/dice.h"

namespace leasehold::test {

// The disk under the real LMDB. It stands in for the C library's writes and syncs of data.mdb, and
// remembers how to take back every sector that no sync has covered. There is one at a time.
class Disk {
 public:
  // Makes a directory with an empty store.
  Disk();
  ~Disk();
  Disk(const Disk&) = delete;
  Disk& operator=(const Disk&) = delete;

  const std::string& directory() const { return directory_; }
  void set_full(bool full) { full_ = full; }
  bool is_full() const { return full_; }

  // The server dies after so many more writes and syncs. The call under way still returns, but
  // nothing that it does from then on counts.
  void cut_after(unsigned operations) { operations_left_ = operations; }
  void call_off_cut() { operations_left_.reset(); }
  bool is_cut() const { return operations_left_ == 0U; }

  // Once the store is closed. The kernel's cache outlives a kill, but not a loss of power.
  void recover_from_kill();
  // Returns the number of sectors that were written and are lost.
  size_t recover_from_power_loss(Dice& dice);

  // For the stand-ins. Null unless the descriptor is of data.mdb.
  static Disk* under(int descriptor);
  // False if there is no room.
  bool begin_write(int descriptor, off_t offset, size_t size);
  void sync();

 private:
  struct Sector {
    off_t offset = 0;
    std::array<uint8_t, 512> former{};
  };

  void count_operation();
  void take_back(const Sector& sector) const;

  std::string directory_;
  int file_ = -1;
  bool full_ = false;
  std::optional<unsigned> operations_left_;
  std::vector<Sector> unsynced_;
  std::vector<Sector> after_cut_;
};

}  // namespace leasehold::test

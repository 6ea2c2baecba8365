#pragma once

#include <atomic>

#include "lease-db/store/database.h"

namespace leasehold::db {

// A page of LMDB's map that was read once would count as the server's memory for ever. This unmaps
// such pages: the kernel keeps them cached as it sees fit, and every pointer stays valid.
class ResidentPages {
 public:
  explicit ResidentPages(const Environment& environment) : environment_(environment) {}

  // LMDB does not tell where its map is. `value` is a short one that a reader has found.
  void locate(Bytes value);

  void shed();
  // Sheds whenever these add up to much.
  void note_read(size_t bytes);

 private:
  const Environment& environment_;
  const uint8_t* map_ = nullptr;
  std::atomic<size_t> read_bytes_{0};
};

}  // namespace leasehold::db

#pragma once

#include <deque>
#include <mutex>
#include <optional>

namespace leasehold::db {

// Which blocks of the log hold records that LMDB has yet to take. For any thread.
//
// The file is used as a ring, but recovery finds a record by its number, wherever it lies. So the
// ring can change its size while it is wrapped.
class LogSpace {
 public:
  // Forgets every record.
  void restart(uint64_t ring_bytes);
  // Records that lie beyond a smaller size stay where they are.
  void resize(uint64_t ring_bytes);
  // The offset for that commit's record, if there is room.
  std::optional<uint64_t> take(uint64_t number, uint64_t bytes);
  void free_through(uint64_t number);
  // Whether it is time for a checkpoint, which must end before the rest is taken.
  bool is_filling() const;

 private:
  struct Run {
    uint64_t begin;
    uint64_t end;
  };
  struct Record {
    uint64_t number;
    uint64_t bytes;
  };

  bool is_free(Run wanted) const;

  mutable std::mutex mutex_;
  uint64_t ring_bytes_ = 0;
  uint64_t taken_bytes_ = 0;
  uint64_t next_ = 0;
  std::deque<Record> records_;
  std::deque<Run> runs_;  // of records that lie end to end, the oldest first
};

}  // namespace leasehold::db

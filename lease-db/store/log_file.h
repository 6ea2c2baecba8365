#pragma once

#include <cstdlib>
#include <map>

#include "base/descriptor.h"
#include "lease-db/store/commit.h"

namespace leasehold::db {

// The bytes of data.wal: a label in its first block, and records that each begin a block.
//
// Every record bears a random salt, which is drawn again whenever the log is begun. So nothing else
// passes for one: no record of an earlier run or another store, and no bytes that a client chose.
class LogFile {
 public:
  // A write that is torn can spoil only the blocks that it touches.
  static constexpr uint64_t block_bytes = 4096;

  // The descriptor is none if there is no such file.
  explicit LogFile(Descriptor file);

  int descriptor() const { return file_.get(); }
  uint64_t size() const;
  static uint64_t room_for(const Commit& commit);

  // Each returns once its bytes are on the disk. One thread writes labels and records.
  void write_label(uint64_t salt);
  void write_record(uint64_t offset, uint64_t salt, const Commit& commit);
  // Blocks that were written before cost the file system no allocation, and so no sync of its own.
  void write_zeros(uint64_t from, uint64_t to) const;
  // For what a killed server may have left in the kernel's cache.
  void sync() const;

  // The sound records that follow the checkpoint, by number. Throws Corruption unless the file is
  // the log that `state` speaks of.
  std::map<uint64_t, Buffer> read(const LogState& state) const;

 private:
  struct Free {
    void operator()(uint8_t* blocks) const { std::free(blocks); }
  };
  using Blocks = std::unique_ptr<uint8_t[], Free>;  // aligned, for O_DIRECT

  static Blocks allocate(uint64_t bytes);
  void write(uint64_t offset, Bytes blocks) const;

  Descriptor file_;
  Blocks buffer_;
};

}  // namespace leasehold::db

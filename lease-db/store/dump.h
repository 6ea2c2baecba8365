#pragma once

#include "lease-db/store/contents.h"

// A dump is a store on its way to a backup: a series of records, each a head, a key and a value.
// Keys and values are as the tables have them, so their checksums cover the journey too.

namespace leasehold::db {

enum class Record : uint16_t {
  begin = 0x4c48,  // the store's format. All before it is void
  row,
  document,
  batch,    // in order. All before a gap are void
  end,      // a DumpEnd
  failure,  // its text
};

struct RecordHead {
  Record kind;
  uint16_t key_size;
  uint32_t value_size;
};

struct DumpEnd {
  Progress progress;
  uint64_t damaged_batches = 0;
};

void append_record(Buffer& out, Record kind, Entry entry);

// The documents under "secret/".
enum class Secrets : uint8_t { left_out, kept };

// Calls `send` outside any transaction, and returns early if that says false.
void dump(const Contents& contents, Secrets secrets, const Store::DumpSender& send);

}  // namespace leasehold::db

#include "lease-db/store/batch.h"

#include <fmt/core.h>

#include "lease-db/store/checksum.h"
#include "lease-db/store/failure.h"

namespace leasehold::db {
namespace {

uint32_t checksum_of(Bytes batch) { return checksum(batch.subspan(sizeof BatchHead::checksum)); }

}  // namespace

Buffer Batch::encode(Seq first, size_t count, Stamp stamp, Bytes changes) {
  Buffer encoded;
  encoded.reserve(sizeof(BatchHead) + changes.size());
  encoded.resize(sizeof(BatchHead));
  store(encoded.data(), BatchHead{.count = static_cast<uint32_t>(count),
                                  .first = first,
                                  .wall_ms = stamp.wall_ms,
                                  .lease_time = stamp.lease_time});
  encoded.insert(encoded.end(), changes.begin(), changes.end());
  store(encoded.data(), checksum_of(encoded));
  return encoded;
}

Batch::Batch(Bytes encoded) : encoded_(encoded), head_(peek(encoded)) {
  if (head_.checksum != checksum_of(encoded)) {
    throw Corruption(
        fmt::format("the journal's batch at event {} fails its checksum", head_.first));
  }
}

BatchHead Batch::peek(Bytes encoded) {
  if (encoded.size() < sizeof(BatchHead)) throw Corruption("a batch of the journal is cut short");
  return load<BatchHead>(encoded.data());
}

Change Batch::change_at(size_t offset) const {
  if (const auto change = Change::checked(encoded_.subspan(offset))) return *change;
  refuse();
}

void Batch::check_changes() const {
  size_t size = sizeof head_;
  for (uint32_t index = 0; index < head_.count; ++index) size += change_at(size).bytes().size();
  if (size != encoded_.size()) refuse();
}

void Batch::refuse() const {
  throw Corruption(fmt::format("the journal's batch at event {} is malformed", head_.first));
}

}  // namespace leasehold::db

#include "lease-db/store/batch.h"

#include <fmt/core.h>

#include "lease-db/store/checksum.h"
#include "lease-db/store/failure.h"

namespace leasehold::db {
namespace {

constexpr size_t max_batch_bytes = size_t{1} << 30;

uint32_t checksum_of(Bytes batch) { return checksum(batch.subspan(sizeof BatchHead::checksum)); }

}  // namespace

Batch::Batch(Bytes encoded) : encoded_(encoded), head_(peek(encoded)) {
  if (head_.checksum != checksum_of(encoded)) {
    throw Damage(fmt::format("the journal's batch at event {} fails its checksum", head_.first));
  }
}

BatchHead Batch::peek(Bytes encoded) {
  if (encoded.size() < sizeof(BatchHead)) throw Damage("a batch of the journal is cut short");
  return load<BatchHead>(encoded.data());
}

Change Batch::change_at(size_t offset) const {
  if (const auto change = Change::checked(encoded_.subspan(offset))) return *change;
  throw Damage(fmt::format("the journal's batch at event {} is malformed", head_.first));
}

void BatchBuilder::restart(Seq first) {
  head_ = {.first = first};
  encoded_.resize(sizeof head_);
}

Place BatchBuilder::add(Change change) {
  if (encoded_.size() > max_batch_bytes) throw Error("over 1 GiB of changes wait for one commit");
  const Place place{head_.first, head_.count++, static_cast<uint32_t>(encoded_.size())};
  const Bytes bytes = change.bytes();
  encoded_.insert(encoded_.end(), bytes.begin(), bytes.end());
  return place;
}

Bytes BatchBuilder::seal(Stamp stamp) {
  head_.wall_ms = stamp.wall_ms;
  head_.lease_time = stamp.lease_time;
  store(encoded_.data(), head_);
  store(encoded_.data(), checksum_of(encoded_));
  return encoded_;
}

}  // namespace leasehold::db

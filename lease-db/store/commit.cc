#include "lease-db/store/commit.h"

#include <fmt/core.h>

#include <utility>

#include "lease-db/store/checksum.h"

namespace leasehold::db {
namespace {

struct BodyHead {
  int64_t wall_ms;
  Seconds lease_time;
  uint32_t batch_size;
};

struct EditHead {
  uint32_t key_size;
  uint32_t value_size;
};

constexpr uint32_t erased = 0xffffffff;

}  // namespace

size_t Commit::encoded_size() const {
  return sizeof(BodyHead) + batch.size() + documents.all().size() * sizeof(EditHead) +
         documents.bytes();
}

void Commit::encode(uint8_t* out) const {
  const auto put = [&](Bytes bytes) { out = std::ranges::copy(bytes, out).out; };
  put(object_bytes(BodyHead{stamp.wall_ms, stamp.lease_time, static_cast<uint32_t>(batch.size())}));
  put(batch);
  for (const auto& [key, value] : documents.all()) {
    put(object_bytes(EditHead{static_cast<uint32_t>(key.size()),
                              value ? static_cast<uint32_t>(value->size()) : erased}));
    put(bytes_of(key));
    if (value) put(bytes_of(*value));
  }
}

Commit Commit::decode(uint64_t number, Bytes body) {
  const auto take = [&](size_t size) {
    if (body.size() < size) throw LogCorruption(fmt::format("has a malformed commit {}", number));
    return std::exchange(body, body.subspan(size)).first(size);
  };
  const auto head = load<BodyHead>(take(sizeof(BodyHead)).data());
  const Bytes batch = take(head.batch_size);
  if (!batch.empty()) Batch(batch).check_changes();
  Commit commit{number, {head.wall_ms, head.lease_time}, {batch.begin(), batch.end()}};
  while (!body.empty()) {
    const auto edit = load<EditHead>(take(sizeof(EditHead)).data());
    std::string key(text_of(take(edit.key_size)));
    std::optional<std::string> value;
    if (edit.value_size != erased) value = text_of(take(edit.value_size));
    commit.documents.set(std::move(key), std::move(value));
  }
  return commit;
}

}  // namespace leasehold::db

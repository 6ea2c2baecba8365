#include "control/server/versions/server_duid.h"

#include <random>

namespace leasehold::server {
namespace {

constexpr std::string_view duid_key = "server-duid";

// RFC 6355 §4, with a random UUID: it belongs to the store, and moves with it to other hardware.
Buffer new_duid() {
  std::random_device random;
  Buffer duid{0, 4};
  while (duid.size() < 18) duid.push_back(static_cast<uint8_t>(random()));
  duid[2 + 6] = (duid[2 + 6] & 0x0f) | 0x40;
  duid[2 + 8] = (duid[2 + 8] & 0x3f) | 0x80;
  return duid;
}

}  // namespace

Buffer stored_server_duid(const Store& store) {
  const std::optional<std::string> stored = store.document(duid_key);
  return stored ? parse_hex(*stored).value() : Buffer();
}

void put_server_duid(WriteBatch& batch, Bytes duid) {
  batch.put(std::string(duid_key), to_hex(duid));
}

Buffer server_duid(const Buffer& configured, bool may_replace, ServerControl& server) {
  Buffer stored = stored_server_duid(server.store());
  if (!stored.empty() && (configured.empty() || !may_replace || configured == stored))
    return stored;
  Buffer duid = configured.empty() ? new_duid() : configured;
  WriteBatch batch;
  put_server_duid(batch, duid);
  server.write(std::move(batch));
  return duid;
}

}  // namespace leasehold::server

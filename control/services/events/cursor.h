#pragma once

#include <map>

#include "control/server/commit/write_batch.h"

namespace leasehold::services {

// What a consumer has taken: every event of `stream` up to `seq`.
struct ConsumerCursor {
  std::string stream;
  Seq seq = 0;
  // After a gap, it is still owed the state of the addresses from this one on.
  std::optional<Address> states_from;

  bool operator==(const ConsumerCursor&) const = default;
};

// By the consumer's name.
std::map<std::string, ConsumerCursor> stored_cursors(const Store& store);
void put_cursor(server::WriteBatch& batch, std::string_view name, const ConsumerCursor& cursor);
void erase_cursor(server::WriteBatch& batch, std::string_view name);

}  // namespace leasehold::services

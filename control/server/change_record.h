#pragma once

#include <functional>
#include <span>
#include <string>

#include "control/server/commit/write_batch.h"

namespace leasehold::server {

// Who asks for a change, and on what conditions.
struct ChangeTerms {
  std::string author;
  bool is_dry_run = false;
  bool is_confirmed = false;  // it may hit most of a large fleet
  // Runs while no other change can come between, and throws to refuse this one.
  std::function<void()> precondition;
};

// What a change did to one object.
struct ChangeRecord {
  std::string action;  // "removed"
  std::string object;  // "host node-1"
  std::string detail;
};

// Each becomes a `changed` event.
void add_events(WriteBatch& batch, std::string_view author, std::span<const ChangeRecord> records,
                uint32_t version);
void log_changes(std::string_view author, std::span<const ChangeRecord> records);

}  // namespace leasehold::server

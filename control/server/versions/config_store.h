#pragma once

#include "control/server/commit/write_batch.h"
#include "control/server/versions/retained_ranges.h"
#include "dataplane/leases/lease_manager.h"

// The configuration's documents in the store.

namespace leasehold::server {

// What is in force.
struct ActiveConfigRecord {
  uint32_t version = 0;       // the snapshot's number
  uint32_t file_version = 0;  // the version that brought its text; 0 before the first
  config::RetainedRanges retained;
  // Set while leases are being checked against this version, so that a crash repeats the sweep.
  Eviction eviction = Eviction::at_end;
};

// One configuration text that was applied.
struct FileVersion {
  uint32_t version = 0;
  int64_t unix_time_s = 0;
  std::string file_name;
  std::string cause;  // "start", "apply", "reload", "edit" or "rollback to N"
  std::string author;
};

}  // namespace leasehold::server

namespace leasehold::server::config_store {

inline constexpr size_t versions_kept = 50;

ActiveConfigRecord active_config(const Store& store);
void put_active_config(WriteBatch& batch, const ActiveConfigRecord& active_config);

// The oldest first.
std::vector<FileVersion> versions(const Store& store);
std::optional<std::string> text(const Store& store, uint32_t version);
// As an earlier release may have left it, with its webhooks' URLs.
std::optional<std::string> text_as_stored(const Store& store, uint32_t version);
void put_text(WriteBatch& batch, uint32_t version, std::string text);
// Empty if the version is not stored.
std::string file_name(const Store& store, uint32_t version);
// Also drops the versions beyond those kept.
void put_version(WriteBatch& batch, const Store& store, const FileVersion& version,
                 std::string text);

// The hosts that came through the API, as JSON with the keys of [[host]].
void append_hosts(const Store& store, std::vector<Host>& hosts);
std::optional<std::string> host(const Store& store, std::string_view name);
void put_host(WriteBatch& batch, std::string_view name, std::string json);
void erase_host(WriteBatch& batch, std::string_view name);

}  // namespace leasehold::server::config_store

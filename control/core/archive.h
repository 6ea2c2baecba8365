#pragma once

#include "control/core/committer.h"
#include "control/core/leftovers.h"

// The configuration's documents in the store.

namespace leasehold {

// What is in force.
struct Standing {
  uint32_t version = 0;       // the snapshot's number
  uint32_t file_version = 0;  // the version that brought its text; 0 before the first
  Leftovers leftovers;
  // Set while leases are being held against this version, so that a crash repeats the sweep.
  Eviction eviction = Eviction::at_end;
};

// One configuration text that was applied.
struct FileVersion {
  uint32_t version = 0;
  int64_t unix_time_s = 0;
  std::string file_name;
  std::string cause;  // "start", "apply", "reload" or "rollback to N"
};

namespace archive {

inline constexpr size_t versions_kept = 50;

Standing standing(const Store& store);
void put_standing(Submission& submission, const Standing& standing);

// The oldest first.
std::vector<FileVersion> versions(const Store& store);
std::optional<std::string> text(const Store& store, uint32_t version);
// Also drops the versions beyond those kept.
void put_version(Submission& submission, const Store& store, const FileVersion& version,
                 std::string text);

// The hosts that came through the API, as JSON with the keys of [[host]].
void append_hosts(const Store& store, std::vector<Host>& hosts);
void put_host(Submission& submission, std::string_view name, std::string json);
void erase_host(Submission& submission, std::string_view name);

}  // namespace archive
}  // namespace leasehold

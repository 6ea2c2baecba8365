#pragma once

#include "control/server/server_control.h"

// The file that this node was started with, beside the versions that others apply.

namespace leasehold::server {

// Applies a text that was made from the text of `file_version`. Nothing if that has been replaced.
std::optional<ApplyResult> apply_over(uint32_t file_version, CandidateConfig candidate,
                                      ServerControl& server);

namespace own_file {

// Where the file is not what is in force.
struct Drift {
  static constexpr size_t max_listed = 20;

  std::string file;
  size_t count = 0;
  std::vector<std::string> tables;  // "subnet 10.0.7.0/24 is not in the file"
};

bool was_ever_loaded(const Store& store);
bool is_as_loaded(const Store& store, std::string_view text);

// Applies what was edited since the file was last loaded, and leaves what others have changed.
// Throws ChangeRejected if both have changed one table.
void load(const CandidateConfig& file, ServerControl& server);

// After each new version, and whenever the file is read. `is_loaded` says that all its edits are in
// force. The batch is empty if there is nothing new to store.
WriteBatch follow(const Store& store, std::string_view in_force, const CandidateConfig& file,
                  bool is_loaded);

Drift drift(const Store& store);

}  // namespace own_file
}  // namespace leasehold::server

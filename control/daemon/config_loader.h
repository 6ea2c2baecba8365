#pragma once

#include <functional>
#include <mutex>
#include <string>

#include "control/server/server_control.h"
#include "control/sys/warnings.h"

namespace leasehold::daemon {

// Loads the process's own file, at the start and at SIGHUP, and warns if it is refused. It also
// follows every other new version, to tell how the file differs from it.
class ConfigLoader final : private server::ConfigObserver {
 public:
  ConfigLoader(server::ServerControl& server, sys::Warnings& warnings, std::string file_name);
  ~ConfigLoader() override;

  // As reload(), but throws if there is no stored version that is safe to serve instead.
  void start(const server::CandidateConfig& file);
  // For a cluster, whose version outranks a node's file.
  void compare(const server::CandidateConfig& file);
  // Applies the edits since the file was last loaded. A failure is logged, and shown by `status`.
  void reload(const std::function<server::CandidateConfig()>& read);

 private:
  void applied(const server::CandidateConfig& candidate, server::ApplyResult& result) override;

  void load(server::CandidateConfig file);
  void follow(const server::CandidateConfig& file, bool is_loaded);
  void log_drift() const;

  server::ServerControl& server_;
  const std::string own_file_;
  std::mutex following_;
  sys::Warning not_applied_;
  sys::Warning needs_restart_;
};

}  // namespace leasehold::daemon

#pragma once

#include <functional>
#include <string>

#include "control/server/server_control.h"
#include "control/sys/warnings.h"

namespace leasehold::daemon {

// Loads the process's own file, at the start and at SIGHUP. It also logs every change of the
// configuration file, whoever makes it, and warns while that file is not what serves.
class ConfigLoader final : private server::ConfigObserver {
 public:
  ConfigLoader(server::ServerControl& server, sys::Warnings& warnings, std::string file_name);
  ~ConfigLoader() override;

  // Applies the file if it has changed since it was last loaded, so that an `apply` of another
  // file, or a rollback, outlasts a restart. Throws only if there is no stored version to serve.
  void start(const server::CandidateConfig& file);
  // For a cluster, whose version outranks a node's file.
  void warn_if_differs(const server::CandidateConfig& file) const;
  // A failure is logged, and shown by `status`.
  void reload(const std::function<server::CandidateConfig()>& read);

 private:
  void applied(const server::CandidateConfig& candidate,
               const server::ApplyResult& result) override;

  server::ServerControl& server_;
  const std::string own_file_;
  sys::Warning not_applied_;
  sys::Warning needs_restart_;
};

}  // namespace leasehold::daemon

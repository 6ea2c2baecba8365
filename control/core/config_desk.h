#pragma once

#include "control/core/core.h"
#include "control/log/warnings.h"

namespace leasehold {

// Every way in for a configuration text: start-up, SIGHUP, `apply` and `rollback`. They are one
// operation, and this adds to it what belongs to the process: its file, its log and its warnings.
class ConfigDesk {
 public:
  // `running` has the [server] and [[port]] tables that the process started with.
  ConfigDesk(Core& core, Warnings& warnings, const Config& running)
      : core_(core), warnings_(warnings), running_(running) {}

  // Applies the file if it has changed since it was last loaded, so that an `apply` of another
  // file, or a rollback, outlasts a restart. Throws only if there is no stored version to serve.
  void start(const Proposal& file);
  // For a cluster, whose version outranks a node's file.
  void pass_over(const Proposal& file);
  // A failure is logged, and shown by `status`.
  void reload(const std::function<Proposal()>& read);

  // These throw Refused.
  Applied apply(const Proposal& proposal);
  Applied rollback(uint32_t version, std::optional<Removal> removal);
  Applied change_hosts(const HostChange& change);

  std::vector<std::string> needs_restart(const Config& wanted) const;

 private:
  void note_loaded(const Proposal& file);

  Core& core_;
  Warnings& warnings_;
  const Config& running_;
  std::mutex mutex_;
  std::string own_file_;
};

}  // namespace leasehold

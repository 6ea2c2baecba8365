#pragma once

#include "control/core/archive.h"
#include "control/core/impact.h"
#include "control/core/publisher.h"
#include "lease-db/error.h"

namespace leasehold {

// A change that was not made, with each of the reasons.
class Refused : public Error {
 public:
  explicit Refused(std::vector<std::string> reasons);
  const std::vector<std::string>& reasons() const { return reasons_; }

 private:
  std::vector<std::string> reasons_;
};

// A configuration text that is to come into force.
struct Proposal {
  std::string text;
  std::string file_name;
  std::string cause;
  std::optional<Removal> removal;  // by default, as the text's [server] says
};

struct Applied {
  uint32_t version = 0;
  bool changed = false;
  Removal removal = Removal::drain;
  Impact impact;
  std::vector<std::string> warnings;
};

// Turns each change of the configuration into a stored, numbered snapshot, one change at a time.
class Configurator {
 public:
  Configurator(const Store& store, Committer& committer, Publisher& publisher, const Clock& clock,
               unsigned workers)
      : store_(store),
        committer_(committer),
        publisher_(publisher),
        clock_(clock),
        workers_(workers) {}

  // Brings the stored version and its leases into force. With an empty store, that is no subnet.
  void resume(Network network, Buffer server_duid);

  // Returns once the change is stored and in force. Throws Refused, and has then changed nothing.
  Applied apply(const Proposal& proposal);

  void follow(Network network);
  // Lets go of the leftovers whose last lease has ended.
  void tidy();

  bool has_file_version() const;

 private:
  // A change that is compiled and not yet in force.
  struct Draft {
    Config config;  // less its hosts, which are in the snapshot
    Leftovers leftovers;
    Snapshot snapshot;
  };

  Draft draft(Config config) const;
  std::shared_ptr<const Topology> compile(const Config& config, const Leftovers& leftovers) const;
  Impact fence_and_assess(const Snapshot& next, Removal removal);
  void enact(Standing next, Snapshot snapshot, Submission submission, const Scope& scope);
  void finish_sweep();
  void recompile();

  const Store& store_;
  Committer& committer_;
  Publisher& publisher_;
  const Clock& clock_;
  const unsigned workers_;

  mutable std::mutex mutex_;
  Standing standing_;
  Config config_;
  Network network_;
};

}  // namespace leasehold

#pragma once

#include "control/core/archive.h"
#include "control/core/host_change.h"
#include "control/core/impact.h"
#include "control/core/refused.h"
#include "control/core/unknown_holders.h"
#include "control/neighbours/occupants.h"

namespace leasehold {

class EarlyParse;
class HostTables;
struct ParsedConfig;

// A configuration text that is to come into force.
struct Proposal {
  std::string text;
  std::string file_name;
  std::string cause;
  std::optional<Removal> removal;           // by default, as the text's [server] says
  std::shared_ptr<EarlyParse> early_parse;  // of `text`, if one was begun
};

// What a change did, or would do.
struct Applied {
  uint32_t version = 0;
  bool changed = false;
  Removal removal = Removal::drain;
  Impact impact;
  std::vector<std::string> warnings;
  std::shared_ptr<const Config> config;
};

// Keeps something in step with the file in force. Its calls come one at a time.
class ConfigFollower {
 public:
  virtual ~ConfigFollower() = default;
  // What it adds to the submission is stored with the version, or not at all.
  virtual void prepare(const Config& next, Submission& submission) = 0;
  virtual void adopt(const Config& config) = 0;
};

// Turns each change of the configuration into a stored, numbered snapshot, one change at a time.
// A change returns once it is stored and in force, or throws Refused and has changed nothing.
class Configurator {
 public:
  Configurator(const Store& store, Committer& committer, Publisher& publisher, const Clock& clock,
               unsigned workers)
      : store_(store),
        committer_(committer),
        publisher_(publisher),
        clock_(clock),
        workers_(workers) {}

  // Tells who uses an address that is to be reserved. Set it before the first change.
  Occupants::Find observation_of;

  // May throw Refused for a file whose pools are not this server's to have.
  std::function<void(const Config&)> claim;

  // Adds what lives outside the store to the first snapshot, before any lease is held against it.
  std::function<void(Snapshot&)> complete;

  void set_follower(ConfigFollower* follower) { follower_ = follower; }

  // Brings the stored version and its leases into force. With an empty store, that is no subnet.
  // If that version has the text of `file`, its early parse is used.
  void resume(Network network, Buffer server_duid, const Proposal& file = {},
              const LeaseClock::Gap& gap = {});

  Applied apply(const Proposal& proposal);
  // What apply() would do right now, and what it would bring into force.
  Applied preview(const Proposal& proposal) const;
  Snapshot snapshot_of(const Proposal& proposal) const;
  Applied change_hosts(const HostChange& change);
  // With no profile, the host has its own again.
  Applied switch_boot(const std::string& host_name, const std::optional<std::string>& profile);

  // Brings into force what is no part of a version. The edit tells which leases it can touch.
  void amend(const std::function<Scope(Snapshot&)>& edit);
  void follow(Network network);
  // Lets go of the leftovers whose last lease has ended.
  void tidy();
  // Runs work that needs the disk, while no link changes its owner.
  void between_changes(const std::function<void()>& work);
  // For such work: stores leases, has them handed to the workers, and then keeps from the pools the
  // ranges of those that fit none.
  void store_and_block(Submission submission, std::span<const Range> ranges,
                       const std::function<void()>& hand_over);

  // What is in force. Throws Refused while the server starts.
  std::shared_ptr<const Edition> edition() const;

  // The file in force, less its hosts, and its version: 0 before the first. These never wait.
  std::shared_ptr<const Config> config() const;
  // Why pools probe now, unasked.
  std::vector<UnknownHolders::Period> probing() const;
  uint32_t file_version() const { return file_version_; }

 private:
  // A change that is compiled and not yet in force.
  struct Draft {
    std::shared_ptr<const Config> config;
    Leftovers leftovers;
    Snapshot snapshot;
    UnknownHolders unknown_holders;
    std::shared_ptr<const HostTables> host_tables;
    bool has_same_hosts = false;
    std::vector<std::string> warnings;
  };
  // What a snapshot would do to the leases, and where those lie.
  struct Assessment {
    Impact impact;
    std::vector<Range> ranges;
  };

  bool is_in_force(const std::string& text) const;
  ParsedConfig parse(const Proposal& proposal) const;
  Draft draft(ParsedConfig parsed, const Proposal& proposal) const;
  void settle_leftovers(Draft& next, Removal removal) const;
  std::vector<Range> changed_by(const Draft& next) const;
  std::shared_ptr<const Topology> compile(const Config& config, const Leftovers& leftovers,
                                          const UnknownHolders& unknown_holders) const;
  void check_occupants(Draft& next) const;
  void check_occupants(HostPlan& plan) const;
  void check_disk() const;
  Assessment fence_and_assess(const Snapshot& next, Removal removal,
                              std::span<const Range> changed);
  void enact(Standing next, Snapshot snapshot, Submission submission, const Scope& scope);
  void set_config(std::shared_ptr<const Config> config, std::shared_ptr<const HostTables> tables);
  void set_unknown_holders(UnknownHolders unknown_holders);
  void finish_sweep();
  void store_standing();
  void recompile();

  const Store& store_;
  Committer& committer_;
  Publisher& publisher_;
  const Clock& clock_;
  const unsigned workers_;
  ConfigFollower* follower_ = nullptr;

  mutable std::mutex changing_;
  Standing standing_;
  uint64_t file_hash_ = 0;  // spares reading the text in force
  Network network_;

  mutable std::mutex reading_;
  std::shared_ptr<const Config> config_ = std::make_shared<const Config>();
  std::shared_ptr<const HostTables> host_tables_;  // of the file in force
  UnknownHolders unknown_holders_;                 // changed under both locks
  std::atomic<uint32_t> file_version_{0};
};

}  // namespace leasehold

#pragma once

#include "control/config/host_tables.h"
#include "control/server/change_rejected.h"
#include "control/server/commit/committer.h"
#include "control/server/leases/withholding.h"
#include "control/server/neighbours/reservation_conflicts.h"
#include "control/server/versions/config_change.h"
#include "control/server/versions/config_store.h"
#include "control/server/versions/host_change.h"
#include "control/server/versions/impact.h"
#include "control/server/versions/publisher.h"
#include "control/server/versions/unknown_holders.h"
#include "control/server/versions/webhook_urls.h"

namespace leasehold::server {

// Turns each change of the configuration into a stored, numbered snapshot, one change at a time.
// A change returns once it is stored and in force, or throws ChangeRejected and has changed
// nothing.
class Configurator {
 public:
  Configurator(const Store& store, Committer& committer, Publisher& publisher,
               Withholding& withholding, const Clock& clock, unsigned workers,
               config::Config started_with)
      : store_(store),
        committer_(committer),
        publisher_(publisher),
        withholding_(withholding),
        clock_(clock),
        workers_(workers),
        started_with_(std::move(started_with)) {}

  // Tells who uses an address that is to be reserved. Set it before the first change.
  ReservationConflicts::Find observation_of;

  void add_observer(ConfigObserver& observer);
  void remove_observer(ConfigObserver& observer);

  // Brings the stored version and its leases into force. With an empty store, that is no subnet.
  // If that version has the text of `file`, its parse is used.
  void load(Network network, Buffer server_duid, const CandidateConfig& file = {},
            const LeaseClock::Gap& gap = {});

  ApplyResult apply(const CandidateConfig& candidate);
  // What apply() would do right now, and what it would bring into force.
  ApplyResult preview(const CandidateConfig& candidate) const;
  Snapshot snapshot_of(const CandidateConfig& candidate) const;
  ApplyResult change_hosts(const HostChange& change);
  ApplyResult switch_boot(const BootChange& change);
  void record(std::string_view author, const ChangeRecord& record);

  // Brings into force what is no part of a version. The edit tells which leases it can touch.
  void amend(const std::function<ChangeScope(Snapshot&)>& edit);
  void follow(Network network);
  // A node that was declared dead at that time may have renewed leases that no store shows. The
  // same time may be told again.
  void note_declared_death(Seconds time);
  // Lets go of the retained ranges whose last lease has ended.
  void collect_garbage();
  // Runs work that needs the disk, while no link changes its owner.
  void between_changes(const std::function<void()>& work);
  // For such work: stores leases, has them handed to the workers, and then keeps from the pools the
  // ranges of those that fit none.
  void store_and_block(WriteBatch batch, std::span<const Range> ranges,
                       const std::function<void()>& hand_over);

  // What is in force. Throws ChangeRejected while the server starts.
  std::shared_ptr<const PublishedSnapshot> published() const;

  // The file in force, less its hosts, and its version: 0 before the first. These never wait.
  std::shared_ptr<const config::Config> config() const;
  // Why pools probe now, unasked.
  std::vector<UnknownHolders::Period> probing() const;
  uint32_t file_version() const { return file_version_; }
  const WebhookUrls& webhook_urls() const { return webhook_urls_; }

 private:
  // A change that is compiled and not yet in force.
  struct Draft {
    std::shared_ptr<const config::Config> config;
    config::RetainedRanges retained;
    Snapshot snapshot;
    UnknownHolders unknown_holders;
    std::shared_ptr<const config::HostTables> host_tables;
    bool has_same_hosts = false;
    std::vector<std::string> warnings;
    WriteBatch batch;
  };
  // What a snapshot would do to the leases, and where those lie.
  struct Assessment {
    Impact impact;
    std::vector<Range> ranges;
  };

  // In configurator_drafts.cc.
  static config::ParsedConfig parse_stored(std::string text, uint32_t version,
                                           const CandidateConfig& file);
  config::ParsedConfig parse(const CandidateConfig& candidate) const;
  Draft draft(config::ParsedConfig parsed, const CandidateConfig& candidate) const;
  void settle_retained(Draft& next, config::Removal removal) const;
  std::vector<Range> changed_by(const Draft& next) const;
  std::shared_ptr<const Topology> compile(const config::Config& config,
                                          const config::RetainedRanges& retained,
                                          const UnknownHolders& unknown_holders) const;
  void check_conflicts(Draft& next) const;
  void check_conflicts(HostPlan& plan) const;
  void check_shares(Draft& next, const ChangeTerms& terms) const;
  std::vector<ChangeRecord> records_of(const CandidateConfig& candidate,
                                       std::string_view text) const;

  // In configurator.cc.
  static Eviction eviction_for(config::Removal removal);
  ApplyResult report(const CandidateConfig& candidate, ApplyResult result) const;
  bool is_in_force(const std::string& text) const;
  void check_disk() const;
  void begin(const ChangeTerms& terms) const;
  ApplyResult carry_out(HostPlan plan, config::Removal removal, const ChangeTerms& terms);
  Assessment fence_and_assess(const Snapshot& next, config::Removal removal,
                              std::span<const Range> changed);
  void enact(ActiveConfigRecord next, Snapshot snapshot, WriteBatch batch, const ChangeScope& scope,
             std::string_view author, std::span<const ChangeRecord> records);
  void set_config(std::shared_ptr<const config::Config> config,
                  std::shared_ptr<const config::HostTables> tables);
  void set_unknown_holders(UnknownHolders unknown_holders);
  void finish_eviction();
  void store_active_config();
  void recompile();

  const Store& store_;
  Committer& committer_;
  Publisher& publisher_;
  Withholding& withholding_;
  const Clock& clock_;
  const unsigned workers_;
  const config::Config started_with_;
  WebhookUrls webhook_urls_{store_};

  mutable std::mutex changing_;
  std::vector<ConfigObserver*> observers_;
  ActiveConfigRecord active_;
  uint64_t file_hash_ = 0;  // spares reading the text in force
  Network network_;
  Seconds declared_dead_at_ = 0;

  mutable std::mutex reading_;
  std::shared_ptr<const config::Config> config_ = std::make_shared<const config::Config>();
  std::shared_ptr<const config::HostTables> host_tables_;  // of the file in force
  UnknownHolders unknown_holders_;                         // changed under both locks
  std::atomic<uint32_t> file_version_{0};
};

}  // namespace leasehold::server

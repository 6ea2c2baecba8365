#pragma once

#include <shared_mutex>

#include "control/server/decisions/decision_memory.h"
#include "control/server/index/store_index.h"
#include "control/server/lease_tables.h"
#include "control/server/leases/replay.h"
#include "control/server/neighbours/reclaimer.h"
#include "control/server/server_control.h"
#include "control/server/versions/configurator.h"

namespace leasehold::server {

struct ServerParameters {
  WorkerPoolOptions worker_pool;
  std::function<void()> step_threads;  // see Blocker
  NeighbourOptions neighbours;
  CommitOptions commit;
  config::Config started_with;          // the tables that only a restart changes
  std::shared_ptr<LeaseTables> tables;  // null for empty ones
};

// The whole server but for its ports, threads and sockets. Its owner runs its steps: the daemon
// gives each a thread, and a test calls them in turn. All others get one of its two interfaces.
class Server final : public ServerControl {
 public:
  Server(Store& store, StoreIndex& index, const Clock& clock, const ServerParameters& parameters);

  // For the owner: starting and stopping.
  WorkerPool& workers() { return workers_; }
  // See Configurator::load().
  void load(Network network, Buffer server_duid, const CandidateConfig& file = {},
            const LeaseClock::Gap& gap = {}) {
    configurator_.load(std::move(network), std::move(server_duid), file, gap);
  }
  void follow(Network network) { configurator_.follow(std::move(network)); }
  // Waits for the operators' changes that are under way, and refuses later ones.
  void stop_changes();
  // Makes whatever waits for a worker or the disk give up. The workers must have stopped.
  void abandon_waits() { blocker_.abandon(); }

  // For the owner: the steps. tick() never waits, and is due several times a second.
  Committer::Outcome commit() { return committer_.step(); }
  void replicate() { committer_.replicate(); }
  void finish_commits() { committer_.finish(); }
  Committer::Outcome compact() { return committer_.compact(); }
  void tick();
  void collect_garbage() { configurator_.collect_garbage(); }
  void reclaim() { reclaimer_.step(); }
  void between_changes(const std::function<void()>& work) { configurator_.between_changes(work); }

  // For a cluster. The first comes before load(), and the next two throw ChangeRejected while the
  // disk is full.
  void begin_withholding(const OtherNodes& others, Seconds latest_end = infinite) {
    withholding_.begin(others, latest_end);
    expires_ = latest_end == infinite;  // in a grace, another node may have renewed any lease
  }
  void follow(const OtherNodes& others) {
    configurator_.note_declared_death(others.declared_dead_at);
    between_changes([&] { withholding_.follow(others); });
  }
  // Returns the number of leases whose addresses have other holders here.
  size_t replay(std::vector<SpooledChange> changes);
  void set_expiring(bool expires) { expires_ = expires; }

  // ServerView
  const Clock& clock() const override { return clock_; }
  const Store& store() const override { return store_; }
  std::vector<Range> rows_with(std::span<const IndexKey> keys) const override {
    return index_.rows.ranges_with(keys);
  }
  std::vector<EventRange> events_without(std::span<const IndexKey> keys) const override {
    return index_.journal.ranges_without(keys);
  }
  void await_event(Seq seq, std::chrono::milliseconds at_most) const override {
    committer_.await_event(seq, at_most);
  }
  bool is_disk_full() const override { return committer_.is_disk_full(); }
  bool is_stalled() const override { return committer_.is_stalled(); }
  const Histogram& commit_times() const override { return committer_.commit_times(); }
  uint64_t written_behind() const override { return committer_.written_behind(); }
  std::shared_ptr<const PublishedSnapshot> published() const override {
    return publisher_.current();
  }
  std::shared_ptr<const PublishedSnapshot> in_force() const override {
    return configurator_.published();
  }
  std::shared_ptr<const config::Config> config() const override { return configurator_.config(); }
  uint32_t file_version() const override { return configurator_.file_version(); }
  const WebhookUrls& webhook_urls() const override { return configurator_.webhook_urls(); }
  ApplyResult preview(const CandidateConfig& candidate) const override {
    return configurator_.preview(candidate);
  }
  Snapshot snapshot_of(const CandidateConfig& candidate) const override {
    return configurator_.snapshot_of(candidate);
  }
  bool is_serving() const override { return workers_.is_serving(); }
  unsigned worker_count() const override { return workers_.size(); }
  const Statistics& statistics(unsigned worker) const override {
    return workers_.statistics(worker);
  }
  uint64_t count(Use use) const override { return workers_.count(use); }
  DrainStats::BySubnet draining() const override { return draining_.take(); }
  DecisionMemory& decisions() const override { return decisions_; }
  const NeighbourMonitor& neighbours() const override { return neighbours_; }
  std::vector<UnknownHolders::Period> probing() const override { return configurator_.probing(); }

  // ServerControl
  ApplyResult apply(const CandidateConfig& candidate) override;
  ApplyResult change_hosts(const HostChange& change) override;
  ApplyResult switch_boot(const BootChange& change) override;
  void record(std::string_view author, std::string action, std::string object,
              std::string detail) override {
    configurator_.record(author, {std::move(action), std::move(object), std::move(detail)});
  }
  Selected release(const ReleaseRequest& request) override;
  MoveResult move(const MoveRequest& request) override;
  ImportResult import_leases(ImportRequest request) override;
  TraceHub& traces() override { return traces_; }
  void add_observer(ConfigObserver& observer) override { configurator_.add_observer(observer); }
  void remove_observer(ConfigObserver& observer) override {
    configurator_.remove_observer(observer);
  }
  void amend(const std::function<ChangeScope(Snapshot&)>& edit) override {
    configurator_.amend(edit);
  }
  void write(WriteBatch batch) override { committer_.store(std::move(batch)); }
  void submit(WriteBatch batch) override { committer_.submit(std::move(batch)); }
  void answer_leasequeries(const LeasequeryHandler& answer) override;
  NeighbourMonitor& neighbours() override { return neighbours_; }
  ControlWakeups& wakeups() override { return workers_.wakeups(); }

 private:
  // Held for the length of an operator's change. Throws Stopping.
  std::shared_lock<std::shared_mutex> admit_change();

  const Store& store_;
  StoreIndex& index_;
  const Clock& clock_;
  const std::shared_ptr<LeaseTables> tables_;
  Blocker& blocker_ = tables_->blocker;
  WorkerPool& workers_ = tables_->workers;
  Publisher& publisher_ = tables_->publisher;
  Committer committer_;
  Withholding withholding_;
  Configurator configurator_;
  mutable DrainStats draining_{store_, workers_, publisher_};
  Reclaimer reclaimer_{store_, workers_, publisher_, clock_};
  TraceHub traces_{workers_};
  mutable DecisionMemory decisions_;
  NeighbourMonitor neighbours_;

  std::shared_mutex changes_;
  bool takes_changes_ = true;
  std::atomic<bool> expires_{true};
};

}  // namespace leasehold::server

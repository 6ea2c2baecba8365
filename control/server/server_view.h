#pragma once

#include <chrono>
#include <memory>
#include <span>
#include <vector>

#include "control/server/change_rejected.h"
#include "control/server/commit/histogram.h"
#include "control/server/index/journal_index.h"
#include "control/server/leases/drain_stats.h"
#include "control/server/neighbours/neighbour_monitor.h"
#include "control/server/versions/config_change.h"
#include "control/server/versions/published_snapshot.h"
#include "control/server/versions/unknown_holders.h"
#include "control/server/versions/webhook_urls.h"
#include "dataplane/engine/clock.h"
#include "dataplane/engine/statistics.h"
#include "dataplane/leases/slot.h"

namespace leasehold::server {

class DecisionMemory;

// All that can be read of a server, active or standby. Any thread may use it.
class ServerView {
 public:
  virtual ~ServerView() = default;

  virtual const Clock& clock() const = 0;

  // The store, and the indexes that find a machine in it.
  virtual const Store& store() const = 0;
  virtual std::vector<Range> rows_with(std::span<const IndexKey> keys) const = 0;
  virtual std::vector<EventRange> events_without(std::span<const IndexKey> keys) const = 0;
  // Returns when there is an event after `seq`, or when the time is up.
  virtual void await_event(Seq seq, std::chrono::milliseconds at_most) const = 0;
  virtual bool is_disk_full() const = 0;
  virtual bool is_stalled() const = 0;
  virtual const Histogram& commit_times() const = 0;
  virtual uint64_t written_behind() const = 0;  // renewals

  // The configuration. While the server starts, the first is null and the second throws
  // ChangeRejected.
  virtual std::shared_ptr<const PublishedSnapshot> published() const = 0;
  virtual std::shared_ptr<const PublishedSnapshot> in_force() const = 0;
  // The file in force, less its hosts, and its version: 0 before the first.
  virtual std::shared_ptr<const config::Config> config() const = 0;
  virtual uint32_t file_version() const = 0;
  virtual const WebhookUrls& webhook_urls() const = 0;
  // What applying the text would do right now, and what it would bring into force.
  virtual ApplyResult preview(const CandidateConfig& candidate) const = 0;
  virtual Snapshot snapshot_of(const CandidateConfig& candidate) const = 0;

  // The workers, and the leases in their tables.
  virtual bool is_serving() const = 0;
  virtual unsigned worker_count() const = 0;
  virtual const Statistics& statistics(unsigned worker) const = 0;
  virtual uint64_t count(Use use) const = 0;
  virtual DrainStats::BySubnet draining() const = 0;
  // What they have been asked and have answered. A standby remembers nothing.
  virtual DecisionMemory& decisions() const = 0;

  // The addresses that are in use without a lease, and why pools probe unasked.
  virtual const NeighbourMonitor& neighbours() const = 0;
  virtual std::vector<UnknownHolders::Period> probing() const = 0;
};

}  // namespace leasehold::server

#pragma once

#include <functional>
#include <optional>
#include <string>

#include "control/server/leases/import.h"
#include "control/server/leases/release.h"
#include "control/server/server_view.h"
#include "control/server/trace_hub.h"
#include "control/server/versions/host_change.h"
#include "dataplane/engine/channel.h"

namespace leasehold::server {

// All that can be changed of the active server. Any thread may use it.
class ServerControl : public ServerView {
 public:
  // An operator's changes. Each returns once it is stored and in force, or throws ChangeRejected
  // and has changed nothing. It throws Stopping if the server stops, or ceases to be active.
  virtual ApplyResult apply(const CandidateConfig& candidate) = 0;
  virtual ApplyResult change_hosts(const HostChange& change) = 0;
  virtual ApplyResult switch_boot(const BootChange& change) = 0;
  // Ends leases, quarantines and observations, and returns them as they were.
  virtual Selected release(const ReleaseRequest& request) = 0;
  // Has the next renewal of draining leases refused.
  virtual MoveResult move(const MoveRequest& request) = 0;
  // Takes in another server's leases, in one commit. New clients wait meanwhile.
  virtual ImportResult import_leases(ImportRequest request) = 0;

  // Stores the event and logs the line of a change that is no version, such as a release.
  virtual void record(std::string_view author, std::string action, std::string object,
                      std::string detail) = 0;

  virtual TraceHub& traces() = 0;

  // The rest is for services.
  virtual void add_observer(ConfigObserver& observer) = 0;
  virtual void remove_observer(ConfigObserver& observer) = 0;
  // Brings into force what is no part of a version. The edit tells which leases it can touch.
  virtual void amend(const std::function<ChangeScope(Snapshot&)>& edit) = 0;
  // The first returns once the batch is durable, and the second at once.
  virtual void write(WriteBatch batch) = 0;
  virtual void submit(WriteBatch batch) = 0;
  // For one thread. Hands the answers to the workers that passed on the queries.
  using LeasequeryHandler = std::function<std::optional<LeasequeryAnswer>(Frame query)>;
  virtual void answer_leasequeries(const LeasequeryHandler& answer) = 0;
  using ServerView::neighbours;
  virtual NeighbourMonitor& neighbours() = 0;
  virtual ControlWakeups& wakeups() = 0;
};

}  // namespace leasehold::server

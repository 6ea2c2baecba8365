#pragma once

#include "control/server/lease_tables.h"
#include "dataplane/snapshot/network.h"

namespace leasehold::server {

// Keeps lease tables equal to a standby's store, so that a takeover need not load them. It runs the
// workers' code on the caller's thread, which must be the store's only writer.
class TableMirror final : private TxSink {
 public:
  // Leases that have ended after the event `confirmed` are withheld.
  TableMirror(const Store& store, const Clock& clock, const WorkerPoolOptions& options,
              const Network& network, Seq confirmed);

  // False if the journal no longer has the events that it lacks, which makes it useless.
  // `confirmed` must have been read since the last call.
  [[nodiscard]] bool catch_up(Seq confirmed);
  // If so, a takeover loads the links that have changed.
  bool is_outdated() const { return is_outdated_; }
  std::shared_ptr<LeaseTables> release() && { return std::move(tables_); }

 private:
  struct Rows {
    std::vector<Slot> slots;
    std::vector<Seconds> told_ends;
  };

  void add(const Slot& slot, Seconds told_end);
  void deliver();
  void step();
  void send(Frame) override {}
  void hand_over(Frame, unsigned) override {}

  const Store& store_;
  std::shared_ptr<LeaseTables> tables_;
  std::shared_ptr<const Topology> topology_;
  std::vector<Rows> rows_;  // for each worker
  size_t row_count_ = 0;
  uint32_t file_version_;
  bool is_outdated_ = false;
  Seq head_;
  Seq round_head_ = 0;
};

}  // namespace leasehold::server

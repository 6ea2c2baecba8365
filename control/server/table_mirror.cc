#include "control/server/table_mirror.h"

#include <fmt/core.h>

#include "control/config/parse.h"
#include "control/server/versions/config_store.h"
#include "control/server/versions/unknown_holders.h"

namespace leasehold::server {
namespace {

constexpr size_t rows_per_delivery = 16'384;

// Only the links and pools matter. The Server that takes over places each lease anew.
std::shared_ptr<const Topology> stored_topology(const Store& store, const Network& network,
                                                unsigned workers) {
  const ActiveConfigRecord active = config_store::active_config(store);
  config::ParsedConfig parsed;
  if (const std::optional<std::string> text = config_store::text(store, active.file_version))
    parsed = config::parse_config(*text, fmt::format("stored version {}", active.file_version));
  return config::compile_topology({.config = parsed.is_whole ? parsed.config : config::Config(),
                                   .network = network,
                                   .retained = active.retained,
                                   .restored_until = UnknownHolders::stored(store).restored_until(),
                                   .workers = workers});
}

}  // namespace

TableMirror::TableMirror(const Store& store, const Clock& clock, const WorkerPoolOptions& options,
                         const Network& network, Seq confirmed)
    : store_(store),
      tables_(std::make_shared<LeaseTables>(options, store, clock)),
      topology_(stored_topology(store, network, options.workers)),
      rows_(options.workers),
      file_version_(config_store::active_config(store).file_version),
      head_(store.head()) {
  tables_->blocker.set_stepping([this] { step(); });
  tables_->publisher.prepare({.topology = topology_, .hosts = std::make_shared<const HostIndex>()});
  // Addresses are reused in the order in which they became free.
  std::vector<std::pair<Seq, Slot>> ended;
  store.scan_rows(Range::everything(), [&](Seq seq, Change row) {
    if (row.head().is_lease()) {
      add(Slot::from(row), told_end_of(row));
    } else {
      ended.emplace_back(seq, Slot::from(row));
    }
    return true;
  });
  std::ranges::sort(ended, {}, &std::pair<Seq, Slot>::first);
  for (auto& [seq, slot] : ended) {
    if (slot.is_unused() && seq > confirmed) slot.use = Use::withheld;
    add(slot, 0);
  }
  deliver();
}

bool TableMirror::catch_up(Seq confirmed) {
  bool has_new_version = false;
  const bool is_whole = store_.scan_events(head_, [&](Seq seq, Stamp, Change change) {
    head_ = seq;
    has_new_version |= change.head().event == Event::applied;
    if (change.head().state == State::none) return true;
    Slot slot = Slot::from(change);
    if (slot.is_unused()) slot.use = Use::withheld;
    add(slot, told_end_of(change));
    return true;
  });
  deliver();
  if (has_new_version)
    is_outdated_ = config_store::active_config(store_).file_version != file_version_;
  if (confirmed >= round_head_ && tables_->workers.count(Use::withheld) != 0) {
    tables_->workers.command([](unsigned) { return EndRound{}; });
    round_head_ = head_;
  }
  return is_whole;
}

void TableMirror::add(const Slot& slot, Seconds told_end) {
  Rows& rows =
      rows_[topology_->has_one_owner ? 0 : topology_->subnet_or_stray(slot.address).link->owner];
  rows.slots.push_back(slot);
  rows.told_ends.push_back(told_end);
  if (++row_count_ == rows_per_delivery) deliver();
}

void TableMirror::deliver() {
  if (std::exchange(row_count_, 0) == 0) return;
  tables_->workers.command(
      [&](unsigned worker) { return Mirror{rows_[worker].slots, rows_[worker].told_ends}; });
  for (Rows& rows : rows_) {
    rows.slots.clear();
    rows.told_ends.clear();
  }
}

void TableMirror::step() {
  WorkerPool& workers = tables_->workers;
  workers.supply_memory();
  for (unsigned worker = 0; worker < workers.size(); ++worker) workers.handler(worker).poll(*this);
}

}  // namespace leasehold::server

#include "control/server/commit/write_behind.h"

#include "dataplane/snapshot/host_index.h"

namespace leasehold::server {
namespace {

using namespace std::chrono_literals;

// Its events begin and end that boot. Without them, the next active node would boot it again.
bool is_of_single_boot(Change change, const HostIndex& hosts) {
  const Bytes name = change.attribute(Attribute::host);
  const Host* host = name.empty() ? nullptr : hosts.by_name(text_of(name));
  return host != nullptr && host->switched.once != 0;
}

}  // namespace

bool WriteBehind::take(Bytes changes, const HostIndex& hosts, Stamp stamp, Steady::time_point now) {
  const Seconds withheld_until = replicator_.withheld_until();
  size_t count = 0;
  bool are_covered = true;
  for_each_change(changes, [&](Change change) {
    const ChangeHead head = change.head();
    are_covered &= head.event == Event::renewed && head.ends <= withheld_until &&
                   !is_of_single_boot(change, hosts);
    ++count;
  });
  if (count == 0 || !are_covered || !is_busy(count, now)) return false;
  if (unsealed_.empty()) unsealed_since_ = now;
  if (now >= (has_batch() ? batch_.since : unsealed_since_) + longest_lag) return false;
  spool_.stage(store_, stamp, changes);
  unsealed_.insert(unsealed_.end(), changes.begin(), changes.end());
  renewals_taken_ += count;
  return true;
}

bool WriteBehind::is_busy(size_t renewals, Steady::time_point now) {
  if (now >= interval_began_ + batch_interval) {
    in_last_interval_ = now < interval_began_ + 2 * batch_interval ? in_this_interval_ : 0;
    in_this_interval_ = 0;
    interval_began_ = now;
  }
  in_this_interval_ += renewals;
  return std::max(in_last_interval_, in_this_interval_) * (1s / batch_interval) >= least_rate_;
}

// Only the store can complete a partial change. Its rows stay as they are until the batch is back.
bool WriteBehind::seal(Stamp stamp, Steady::time_point now) {
  if (has_batch() || unsealed_.empty() || now < unsealed_since_ + batch_interval) return false;
  store_.stage_all(unsealed_);
  const Store::StagedChanges whole = store_.staged_changes();
  batch_ = {
      {whole.bytes.begin(), whole.bytes.end()}, whole.count, stamp, spool_.end(), unsealed_since_};
  store_.discard_staged();
  unsealed_.clear();
  stage_ = BatchStage::sealed;
  return true;
}

void WriteBehind::replicate() {
  if (stage_ != BatchStage::sealed) return;
  replicator_.replicate({batch_.changes, batch_.count}, batch_.stamp);
  stage_ = BatchStage::replicated;
}

std::optional<Stamp> WriteBehind::stage_replicated() {
  if (stage_ != BatchStage::replicated) return std::nullopt;
  store_.stage_all(batch_.changes);
  replicator_.stage_position(store_);
  spool_.stage_erasure(store_, batch_.spool_end);
  stage_ = BatchStage::none;
  return batch_.stamp;
}

void WriteBehind::stage_unsealed() {
  store_.stage_all(unsealed_);
  spool_.stage_erasure(store_, spool_.end());
  unsealed_.clear();
}

}  // namespace leasehold::server

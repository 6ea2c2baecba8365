#include "control/cluster/compactor.h"

#include "control/sys/log.h"

namespace leasehold::cluster {
namespace {

// Each is well under etcd's default quota, and above what a retention of a minute leaves.
constexpr uint64_t max_history_bytes = 512 << 20;
constexpr Revision max_history_revisions = 500'000;

}  // namespace

void Compactor::compact(Mark now) {
  try {
    if (client_.compact(now.revision)) {
      kept_since_.reset();
    } else if (!kept_since_) {
      log::info("etcd lets only root compact, so it needs --auto-compaction-retention=1m");
      kept_since_ = now;
    }
    is_warning_ = kept_since_ && has_grown(now);
  } catch (const EtcdError& failure) {
    return log::warning("etcd did not compact its history this time: {}", failure.what());
  }
  if (is_warning_) {
    warning_.raise(
        "etcd's history grows, and no lease is granted once it fills etcd's quota; only root may "
        "compact it, so restart each member of etcd with --auto-compaction-retention=1m");
  } else if (warning_.clear()) {
    log::info("etcd's history has been compacted");
  }
}

// The count of revisions takes in all writers, and the time before this node was active.
bool Compactor::has_grown(Mark now) {
  if (now.revision > max_history_revisions && client_.keeps(now.revision - max_history_revisions))
    return true;
  if (!client_.keeps(kept_since_.value().revision)) kept_since_ = now;
  const uint64_t bytes = now.bytes - kept_since_.value().bytes;
  // An etcd that has never compacted gets less patience.
  return bytes > max_history_bytes || (bytes > log_bytes_ && client_.keeps(1));
}

}  // namespace leasehold::cluster

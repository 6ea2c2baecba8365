#include "control/daemon/disk_watch.h"

#include "control/api/json.h"
#include "control/log/log.h"

namespace leasehold {

DiskWatch::DiskWatch(const Store& store, const Committer& committer, Warnings& warnings,
                     std::string data_dir)
    : store_(store), committer_(committer), warnings_(warnings), data_dir_(std::move(data_dir)) {}

void report_restore(const Store& store) {
  if (!store.was_restored()) return;
  log::warning(
      "the store is restored from a backup of {}, and knows no lease granted since; its events are "
      "now of stream {}",
      api::to_rfc3339(store.last_stamp().wall_ms / 1000), store.stream());
}

void DiskWatch::step() {
  if (committer_.is_disk_full()) {
    warnings_.raise(
        "disk",
        fmt::format("the disk of {} is full, so no lease is granted or renewed; free some space, "
                    "and the server carries on by itself",
                    data_dir_));
  } else if (warnings_.clear("disk")) {
    log::info("the disk has room again");
  }

  if (committer_.is_stalled()) {
    warnings_.raise(
        "stall", fmt::format("the disk of {} is stalled, so no lease is granted or renewed; check "
                             "the device, and the server carries on by itself once it answers",
                             data_dir_));
    return;  // a look at the file might hang too
  }
  if (warnings_.clear("stall")) log::info("the disk answers again");

  if (store_.is_file_gone()) {
    warnings_.raise(
        "file", fmt::format("{}/data.mdb has been deleted or replaced, so the leases will go with "
                            "this process; run `leasectl backup` now, then restore that backup",
                            data_dir_));
  } else if (store_.is_log_gone()) {
    warnings_.raise(
        "file", fmt::format("{}/data.wal has been deleted or replaced, so the store would not open "
                            "after a crash; restart the server now, as a clean stop needs no log",
                            data_dir_));
  } else {
    warnings_.clear("file");
  }
}

}  // namespace leasehold

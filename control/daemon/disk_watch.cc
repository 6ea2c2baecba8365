#include "control/daemon/disk_watch.h"

#include "control/http/json.h"
#include "control/sys/log.h"

namespace leasehold::daemon {

DiskWatch::DiskWatch(const server::ServerView& server, sys::Warnings& warnings,
                     sys::Warning& lost_file, std::string data_dir)
    : server_(server),
      full_(warnings, "disk"),
      stalled_(warnings, "stall"),
      lost_file_(lost_file),
      data_dir_(std::move(data_dir)) {}

void report_restore(const Store& store) {
  if (!store.was_restored()) return;
  log::warning(
      "the store was restored from a backup of {}, and lacks the leases granted since; its events "
      "are numbered anew, in stream {}",
      to_rfc3339(store.last_stamp().wall_ms / 1000), store.stream());
}

void DiskWatch::step() {
  if (server_.is_disk_full()) {
    full_.raise(
        fmt::format("the disk of {} is full, so no lease is granted or renewed; free some space, "
                    "and the server carries on by itself",
                    data_dir_));
  } else if (full_.clear()) {
    log::info("the disk has room again");
  }

  if (server_.is_stalled()) {
    stalled_.raise(
        fmt::format("the disk of {} is stalled, so no lease is granted or renewed; check "
                    "the device, and the server carries on by itself once it answers",
                    data_dir_));
    return;  // a look at the file might hang too
  }
  if (stalled_.clear()) log::info("the disk answers again");

  if (server_.store().is_file_gone()) {
    lost_file_.raise(
        fmt::format("{}/data.mdb has been deleted or replaced, so the leases will be lost when "
                    "this process ends; run `leasectl backup` now, then restore that backup",
                    data_dir_));
  } else if (server_.store().is_log_gone()) {
    lost_file_.raise(
        fmt::format("{}/data.wal has been deleted or replaced, so the store would not open "
                    "after a crash; restart the server now, as a clean stop needs no log",
                    data_dir_));
  } else {
    lost_file_.clear();
  }
}

}  // namespace leasehold::daemon

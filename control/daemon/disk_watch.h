#pragma once

#include "control/server/server_view.h"
#include "control/sys/warnings.h"

namespace leasehold::daemon {

// Says so if the store was restored from a backup as it opened.
void report_restore(const Store& store);

// Tells the operator what is wrong with the store's disk, and when it is right again.
class DiskWatch {
 public:
  DiskWatch(const server::ServerView& server, sys::Warnings& warnings, sys::Warning& lost_file,
            std::string data_dir);

  // Several times a second, and not on the thread that commits.
  void step();

 private:
  const server::ServerView& server_;
  sys::Warning full_;
  sys::Warning stalled_;
  sys::Warning& lost_file_;
  std::string data_dir_;
};

}  // namespace leasehold::daemon

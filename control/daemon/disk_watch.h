#pragma once

#include "control/core/committer.h"
#include "control/log/warnings.h"

namespace leasehold {

// Says so if the store was restored from a backup as it opened.
void report_restore(const Store& store);

// Tells the operator what is wrong with the store's disk, and when it is right again.
class DiskWatch {
 public:
  DiskWatch(const Store& store, const Committer& committer, Warnings& warnings,
            std::string data_dir);

  // Several times a second, and not on the thread that commits.
  void step();

 private:
  const Store& store_;
  const Committer& committer_;
  Warnings& warnings_;
  std::string data_dir_;
};

}  // namespace leasehold

#pragma once

#include "control/core/duty.h"

namespace leasehold {

struct Core;

// The threads that write a Core's store, for as long as this lives: one commits, and one folds.
class CommitThreads {
 public:
  explicit CommitThreads(Core& core);

 private:
  Duty folding_;
  Duty committing_;
};

}  // namespace leasehold

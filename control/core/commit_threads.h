#pragma once

#include "control/core/duty.h"

namespace leasehold {

struct Core;

// The threads that write a Core's store, for as long as this lives.
class CommitThreads {
 public:
  explicit CommitThreads(Core& core);

 private:
  Duty committing_;
};

}  // namespace leasehold

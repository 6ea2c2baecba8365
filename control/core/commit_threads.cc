#include "control/core/commit_threads.h"

#include <utility>

#include "control/core/core.h"
#include "control/core/scheduling.h"

namespace leasehold {
namespace {

using namespace std::chrono_literals;

Duty::Turn turn_of(Committer& committer, Committer::Outcome (Committer::*step)(),
                   void (*schedule)()) {
  return [&committer, step, schedule]() mutable {
    if (schedule != nullptr) std::exchange(schedule, nullptr)();
    const Committer::Outcome outcome = (committer.*step)();
    // The bell must not cut this rest short.
    if (outcome == Committer::Outcome::disk_full) std::this_thread::sleep_for(250ms);
    return outcome == Committer::Outcome::idle ? 500ms : 0ms;
  };
}

}  // namespace

CommitThreads::CommitThreads(Core& core)
    : folding_("fold", turn_of(core.committer, &Committer::fold, schedule_for_throughput),
               &core.committer.fold_bell()),
      committing_("commit", turn_of(core.committer, &Committer::step, schedule_for_latency),
                  &core.crew.bells().committer) {}

}  // namespace leasehold

#include "control/core/commit_threads.h"

#include "control/core/core.h"

namespace leasehold {
namespace {

using namespace std::chrono_literals;

std::chrono::microseconds rest_after(Committer::Outcome outcome) {
  if (outcome != Committer::Outcome::disk_full)
    return outcome == Committer::Outcome::idle ? 500ms : 0ms;
  std::this_thread::sleep_for(250ms);  // whatever the bell says
  return 0ms;
}

}  // namespace

CommitThreads::CommitThreads(Core& core)
    : folding_(
          "fold", [&core] { return rest_after(core.committer.fold()); },
          &core.committer.fold_bell()),
      committing_(
          "commit", [&core] { return rest_after(core.committer.step()); },
          &core.crew.bells().committer) {}

}  // namespace leasehold

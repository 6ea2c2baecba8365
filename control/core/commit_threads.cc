#include "control/core/commit_threads.h"

#include "control/core/core.h"

namespace leasehold {
namespace {

using namespace std::chrono_literals;

std::chrono::microseconds commit(Committer& committer) {
  const Committer::Outcome outcome = committer.step();
  if (outcome != Committer::Outcome::disk_full)
    return outcome == Committer::Outcome::idle ? 500ms : 0ms;
  std::this_thread::sleep_for(250ms);
  return 0ms;
}

}  // namespace

CommitThreads::CommitThreads(Core& core)
    : committing_(
          "commit", [&core] { return commit(core.committer); }, &core.crew.bells().committer) {}

}  // namespace leasehold

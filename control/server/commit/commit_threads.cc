#include "control/server/commit/commit_threads.h"

#include <utility>

#include "control/server/server.h"
#include "control/sys/scheduling.h"

namespace leasehold::server {

namespace {

using namespace std::chrono_literals;

// It makes commits several times larger, which halves this thread's work.
constexpr auto rest_in_storm = 2ms;

sys::PeriodicThread::Step repeating(Server& server, Committer::Outcome (Server::*work)(),
                                    void (*schedule)()) {
  return [&server, work, schedule]() mutable {
    if (schedule != nullptr) std::exchange(schedule, nullptr)();
    const Committer::Outcome outcome = (server.*work)();
    // A wakeup must not cut these rests short.
    if (outcome == Committer::Outcome::spooled) std::this_thread::sleep_for(rest_in_storm);
    if (outcome == Committer::Outcome::disk_full) std::this_thread::sleep_for(250ms);
    if (outcome == Committer::Outcome::awaiting_batch) return WriteBehind::batch_interval / 10;
    return outcome == Committer::Outcome::idle ? 500ms : 0ms;
  };
}

}  // namespace

CommitThreads::CommitThreads(Server& server, bool writes_behind)
    : compaction_("compact", repeating(server, &Server::compact, sys::schedule_for_throughput),
                  &server.wakeups().compaction),
      committing_("commit", repeating(server, &Server::commit, sys::schedule_for_latency),
                  &server.wakeups().committer) {
  if (!writes_behind) return;
  const auto step = [&server] {
    server.replicate();
    return 1h;
  };
  replication_.emplace("replicate", step, &server.wakeups().replicator);
}

}  // namespace leasehold::server

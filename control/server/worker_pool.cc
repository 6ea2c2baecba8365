#include "control/server/worker_pool.h"

#include <deque>

#include "dataplane/engine/engine.h"

namespace leasehold::server {

using namespace std::chrono_literals;

struct WorkerPool::Member {
  Member(WorkerPool& worker_pool, const WorkerPoolOptions& options, unsigned worker,
         const Clock& clock)
      : channel(options.queue_bytes, worker_pool.wakeups_),
        engine({.worker = worker,
                .seed = mix(options.seed + worker),
                .parking_bytes = options.queue_bytes,
                .fast_path = options.fast_path,
                .withholds = options.withholds},
               channel, clock) {}

  std::vector<std::unique_ptr<Chunk>> chunks;
  Channel channel;
  Engine engine;
};

WorkerPool::WorkerPool(const WorkerPoolOptions& options, const Clock& clock, const Blocker& blocker)
    : blocker_(blocker) {
  for (unsigned worker = 0; worker < options.workers; ++worker) {
    members_.push_back(std::make_unique<Member>(*this, options, worker, clock));
  }
  supply_memory();
}

WorkerPool::~WorkerPool() = default;

PacketHandler& WorkerPool::handler(unsigned worker) { return members_[worker]->engine; }

Channel& WorkerPool::channel(unsigned worker) { return members_[worker]->channel; }

const Statistics& WorkerPool::statistics(unsigned worker) const {
  return members_[worker]->engine.statistics();
}

uint64_t WorkerPool::count(Use use) const {
  uint64_t total = 0;
  for (const auto& member : members_) total += member->engine.counts()[use];
  return total;
}

void WorkerPool::command(const std::function<Task(unsigned worker)>& task_for) {
  const std::scoped_lock lock(commanding_);
  std::deque<WorkerCommand> commands;
  for (unsigned worker = 0; worker < size(); ++worker) commands.emplace_back(task_for(worker));
  for (unsigned worker = 0; worker < size(); ++worker) {
    channel(worker).commands.push(&commands[worker]);
    channel(worker).worker.signal();
  }
  for (unsigned worker = 0; worker < size(); ++worker) {
    blocker_.until([&] { return commands[worker].done <= channel(worker).journaled; },
                   [&] { wakeups_.commander.wait(100ms); });
  }
}

void WorkerPool::supply(Member& member, size_t chunks) {
  while (member.chunks.size() < std::min(chunks, LeaseTable::max_chunks)) {
    member.channel.memory.push(member.chunks.emplace_back(std::make_unique<Chunk>()).get());
    member.channel.worker.signal();
  }
}

void WorkerPool::supply_memory() {
  const std::scoped_lock lock(supplying_);
  for (const auto& member : members_) supply(*member, member->channel.chunks_wanted);
}

void WorkerPool::reserve(unsigned worker, size_t more_slots) {
  const std::scoped_lock lock(supplying_);
  supply(*members_[worker], members_[worker]->chunks.size() + more_slots / Chunk::slot_count);
}

void WorkerPool::expire(Seconds now) {
  for (const auto& member : members_) {
    if (member->channel.expire_before.exchange(now) != now) member->channel.worker.signal();
  }
}

bool WorkerPool::notify(unsigned worker, const NeighbourUpdate& update) {
  const bool queued = channel(worker).updates.push(update);
  channel(worker).worker.signal();
  return queued;
}

void WorkerPool::take_reports(const std::function<void(const NeighbourReport&)>& visit) {
  for (const auto& member : members_) member->channel.reports.consume_all(visit);
}

void WorkerPool::answer_until(Seconds deadline) {
  for (const auto& member : members_) member->channel.answers_until = deadline;
}

void WorkerPool::set_serving(bool serving) {
  for (const auto& member : members_) member->channel.serving = serving;
  serving_ = serving;
}

}  // namespace leasehold::server

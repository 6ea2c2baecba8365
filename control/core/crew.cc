#include "control/core/crew.h"

#include <deque>

#include "dataplane/engine/engine.h"

namespace leasehold {

using namespace std::chrono_literals;

struct Crew::Member {
  Member(Crew& crew, const CrewOptions& options, unsigned worker, const Clock& clock)
      : channel(options.queue_bytes, crew.bells_),
        engine({.worker = worker,
                .seed = mix(options.seed + worker),
                .parking_bytes = options.queue_bytes,
                .fast_path = options.fast_path},
               channel, clock) {}

  std::vector<std::unique_ptr<Chunk>> chunks;
  Channel channel;
  Engine engine;
};

Crew::Crew(const CrewOptions& options, const Clock& clock, const Waiter& waiter) : waiter_(waiter) {
  for (unsigned worker = 0; worker < options.workers; ++worker) {
    members_.push_back(std::make_unique<Member>(*this, options, worker, clock));
  }
  supply_memory();
}

Crew::~Crew() = default;

Service& Crew::service(unsigned worker) { return members_[worker]->engine; }

Channel& Crew::channel(unsigned worker) { return members_[worker]->channel; }

const Statistics& Crew::statistics(unsigned worker) const {
  return members_[worker]->engine.statistics();
}

uint64_t Crew::count(Use use) const {
  uint64_t total = 0;
  for (const auto& member : members_) total += member->engine.counts()[use];
  return total;
}

void Crew::order(const std::function<Task(unsigned worker)>& task_for) {
  const std::scoped_lock lock(ordering_);
  std::deque<Order> orders;
  for (unsigned worker = 0; worker < size(); ++worker) orders.emplace_back(task_for(worker));
  for (unsigned worker = 0; worker < size(); ++worker) {
    channel(worker).orders.push(&orders[worker]);
    channel(worker).worker.ring();
  }
  for (unsigned worker = 0; worker < size(); ++worker) {
    waiter_.until([&] { return orders[worker].done <= channel(worker).durable; },
                  [&] { bells_.order_giver.wait(100ms); });
  }
}

void Crew::supply(Member& member, size_t chunks) {
  while (member.chunks.size() < std::min(chunks, LeaseTable::max_chunks)) {
    member.channel.memory.push(member.chunks.emplace_back(std::make_unique<Chunk>()).get());
    member.channel.worker.ring();
  }
}

void Crew::supply_memory() {
  const std::scoped_lock lock(supplying_);
  for (const auto& member : members_) supply(*member, member->channel.chunks_wanted);
}

void Crew::reserve(unsigned worker, size_t more_slots) {
  const std::scoped_lock lock(supplying_);
  supply(*members_[worker], members_[worker]->chunks.size() + more_slots / Chunk::slot_count);
}

void Crew::expire(Seconds now) {
  for (const auto& member : members_) {
    if (member->channel.expire_before.exchange(now) != now) member->channel.worker.ring();
  }
}

bool Crew::notify(unsigned worker, const Notice& notice) {
  const bool queued = channel(worker).notices.push(notice);
  channel(worker).worker.ring();
  return queued;
}

void Crew::take_reports(const std::function<void(const Report&)>& visit) {
  for (const auto& member : members_) member->channel.reports.consume_all(visit);
}

void Crew::answer_until(Seconds deadline) {
  for (const auto& member : members_) member->channel.answers_until = deadline;
}

void Crew::set_serving(bool serving) {
  for (const auto& member : members_) member->channel.serving = serving;
  serving_ = serving;
}

}  // namespace leasehold

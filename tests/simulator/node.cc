#include "tests/simulator/node.h"

#include "tests/support/test_server.h"

namespace leasehold::test {
namespace {

constexpr unsigned most_workers = 3;
constexpr unsigned longest_burst = 4;

// With a small backlog the store folds all the time. A small log wraps, fills and is bypassed.
StoreOptions store_options(Dice& dice) {
  return {.max_backlog = dice.among(std::array<size_t, 3>{8, 64, 1'000'000}),
          .log_bytes = dice.among(std::array<uint64_t, 3>{16 << 10, 64 << 10, 512 << 10})};
}

CoreOptions core_options(const Surroundings& around, std::function<void()> pump,
                         const std::chrono::milliseconds& watch_time) {
  const auto steady_time = [&time = around.time, &watch_time] {
    return std::chrono::seconds(time.now()) + watch_time;
  };
  return {.crew = {1 + around.dice.below(most_workers), around.dice.below(1 << 30), 1 << 20},
          .pump = std::move(pump),
          .watch = {steady_time}};
}

}  // namespace

Node::Node(const Surroundings& around, std::function<void()> pump)
    : store(around.disk.directory(), store_options(around.dice)),
      clock(store, around.time.system()),
      core(store, index, clock, core_options(around, std::move(pump), watch_time_)),
      around_(around) {}

void Node::start() {
  tick();
  core.watch.set_prober(this);
  core.configurator.resume(with_own_addresses(default_network()), server_duid(), {},
                           clock.take_gap());
  core.crew.set_serving(true);
}

void Node::receive_burst() {
  const unsigned worker = any_worker();
  std::vector<Buffer> held;
  for (unsigned left = 1 + around_.dice.below(longest_burst); left != 0; --left) {
    std::optional<Wire::Flight> flight = around_.requests.take();
    if (!flight) continue;
    if (flight->worker.value_or(worker) == worker || *flight->worker >= core.crew.size()) {
      held.push_back(std::move(flight->frame));
    } else {
      around_.requests.put(std::move(*flight));
    }
  }
  std::vector<Frame> burst;
  burst.reserve(held.size());
  for (const Buffer& frame : held) burst.push_back({frame});
  core.crew.service(worker).receive(burst, *this);
}

bool Node::turn_worker(unsigned worker) { return core.crew.service(worker).tend(*this); }

bool Node::turn_workers() {
  bool busy = false;
  for (unsigned worker = 0; worker < core.crew.size(); ++worker) busy |= turn_worker(worker);
  return busy;
}

void Node::tick() {
  core.tick();
  turn_watch();
  if (auto news = clock.news()) core.committer.submit(std::move(*news));
}

void Node::turn_watch() {
  watch_time_ += std::chrono::milliseconds(160);
  if (core.crew.is_serving()) core.watch.step();
}

Committer::Outcome Node::commit() {
  const Committer::Outcome outcome = core.committer.step();
  check_alive();
  return outcome;
}

Committer::Outcome Node::fold() {
  const Committer::Outcome outcome = core.committer.fold();
  check_alive();
  return outcome;
}

void Node::check_alive() const {
  if (around_.disk.is_cut()) throw Outage();
}

void Node::send(Frame frame) { around_.replies.put({buffer(frame.bytes), around_.time.now()}); }

void Node::hand_over(Frame frame, unsigned worker) {
  around_.requests.put({buffer(frame.bytes), around_.time.now(), worker});
}

Sending Node::send(Address address, const Topology& topology) {
  const auto users = around_.users_of(address);
  const bool tells_mac = topology.is_attached(*topology.subnet_or_stray(address).link);
  for (const Mac mac : users.value_or(std::vector<Mac>()))
    core.watch.answered(address, tells_mac ? mac : Mac());
  return users ? Sending::sent : Sending::failed;
}

}  // namespace leasehold::test

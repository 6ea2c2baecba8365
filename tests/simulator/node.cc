#include "tests/simulator/node.h"

#include "tests/support/test_server.h"

namespace leasehold::test {
namespace {

constexpr unsigned most_workers = 3;
constexpr unsigned longest_burst = 4;

// With a small backlog the store compacts all the time. A small log wraps, fills and is bypassed.
StoreOptions store_options(Dice& dice) {
  return {.max_backlog = dice.among(std::array<size_t, 3>{8, 64, 1'000'000}),
          .log_bytes = dice.among(std::array<uint64_t, 3>{16 << 10, 64 << 10, 512 << 10})};
}

server::ServerParameters server_options(const Environment& around,
                                        std::function<void()> step_threads,
                                        const std::chrono::milliseconds& watch_time) {
  const auto steady_time = [&time = around.time, &watch_time] {
    return std::chrono::seconds(time.now()) + watch_time;
  };
  return {.worker_pool = {1 + around.dice.below(most_workers), around.dice.below(1 << 30), 1 << 20},
          .step_threads = std::move(step_threads),
          .neighbours = {steady_time}};
}

}  // namespace

Node::Node(const Environment& around, std::function<void()> step_threads)
    : store(around.disk.directory(), store_options(around.dice)),
      clock(store, around.time.system()),
      server(store, index, clock, server_options(around, std::move(step_threads), watch_time_)),
      around_(around) {}

void Node::start() {
  tick();
  server.neighbours().set_prober(this);
  server.load(with_own_addresses(default_network()), server_duid(), {}, clock.take_gap());
  server.workers().set_serving(true);
}

void Node::receive_burst() {
  const unsigned worker = any_worker();
  std::vector<Buffer> held;
  for (unsigned left = 1 + around_.dice.below(longest_burst); left != 0; --left) {
    std::optional<Wire::Flight> flight = around_.requests.take();
    if (!flight) continue;
    if (flight->worker.value_or(worker) == worker || *flight->worker >= server.worker_count()) {
      held.push_back(std::move(flight->frame));
    } else {
      around_.requests.put(std::move(*flight));
    }
  }
  std::vector<Frame> burst;
  burst.reserve(held.size());
  for (const Buffer& frame : held) burst.push_back({frame});
  server.workers().handler(worker).receive(burst, *this);
}

bool Node::turn_worker(unsigned worker) { return server.workers().handler(worker).poll(*this); }

bool Node::turn_workers() {
  bool busy = false;
  for (unsigned worker = 0; worker < server.worker_count(); ++worker) busy |= turn_worker(worker);
  return busy;
}

void Node::tick() {
  server.tick();
  turn_watch();
  if (auto unsaved_state = clock.unsaved_state()) server.submit(std::move(*unsaved_state));
}

void Node::turn_watch() {
  watch_time_ += std::chrono::milliseconds(160);
  if (server.is_serving()) server.neighbours().step();
}

server::Committer::Outcome Node::commit() {
  const server::Committer::Outcome outcome = server.commit();
  check_alive();
  return outcome;
}

server::Committer::Outcome Node::compact() {
  const server::Committer::Outcome outcome = server.compact();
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

server::Sending Node::send(Address address, const Topology& topology) {
  const auto users = around_.users_of(address);
  const bool tells_mac = topology.is_attached(*topology.subnet_or_stray(address).link);
  for (const Mac mac : users.value_or(std::vector<Mac>()))
    server.neighbours().answered(address, tells_mac ? mac : Mac());
  return users ? server::Sending::sent : server::Sending::failed;
}

}  // namespace leasehold::test

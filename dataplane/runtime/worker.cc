#include "dataplane/runtime/worker.h"

#include <fmt/core.h>
#include <pthread.h>
#include <rte_lcore.h>

#include "dataplane/runtime/heartbeat.h"
#include "dataplane/runtime/idle_backoff.h"

namespace leasehold {
namespace {

// A worker's inboxes share this, which holds some 12,000 DHCPv4 messages.
constexpr size_t inbox_bytes = 4 << 20;
constexpr size_t least_mailbox_bytes = 128 << 10;

// Asking a twin costs a system call, so a busy worker asks a quiet one only now and then.
constexpr unsigned turns_between_twin_polls = 8;

// A shorter one ends about as soon by itself.
constexpr std::chrono::microseconds shortest_sleep_with_interrupts{100};

}  // namespace

Worker::Worker(unsigned index, unsigned workers, size_t ports)
    : index_(index), tallies_(ports), routes_(ports), peers_(workers) {}

void Worker::own_queue(const Port& port, const KernelTap* twin, uint16_t port_index,
                       uint16_t queue) {
  QueuePair& pair = queues_.emplace_back(port, twin, port_index, queue, tallies_[port_index]);
  if (routes_[port_index].queue == nullptr) senders_.push_back(routes_[port_index].queue = &pair);
}

void Worker::forget_port(uint16_t port) {
  std::erase(senders_, routes_[port].queue);
  routes_[port] = {};
  queues_.remove_if([&](const QueuePair& queue) { return queue.port() == port; });
}

void Worker::connect_to(Worker& receiver) {
  const size_t share = inbox_bytes / std::max<size_t>(peers_.size() - 1, 1);
  auto mailbox = std::make_unique<Mailbox>(std::max(share, least_mailbox_bytes));
  peers_[receiver.index_] = {&receiver, mailbox.get()};
  receiver.inboxes_.push_back(std::move(mailbox));
}

std::vector<IdleWatch*> Worker::idle_watches() {
  std::vector<IdleWatch*> watches;
  for (QueuePair& queue : queues_) std::ranges::copy(queue.idle_watches(), back_inserter(watches));
  return watches;
}

void Worker::run(const std::stop_token& stop, bool spin) {
  const std::string name = fmt::format("worker-{}", index_);
  pthread_setname_np(pthread_self(), name.c_str());
  rte_thread_register();  // for a cache in each pool; a thread that gets none works without
  const std::stop_callback wake(stop, [this] { handler_->wakeup().signal(); });

  IdleBackoff backoff(peers_.size());
  Heartbeat heartbeat(name);
  while (!stop.stop_requested()) {
    heartbeat.beat();
    if (turn() || spin) {
      backoff.note_work();
    } else if (const auto sleep = backoff.next_sleep(); sleep.count() != 0) {
      // A frame that came just before raises no interrupt, hence one more turn.
      if (sleep >= shortest_sleep_with_interrupts && ask_for_interrupts()) continue;
      handler_->wakeup().wait(sleep);
      turns_until_twins_ = 0;
    }
  }
  handler_->return_buffers(*this);
  rte_thread_unregister();
}

bool Worker::turn() {
  bool worked = false;
  for (QueuePair& queue : queues_) worked |= flush_if(queue.receive(*handler_, *this));
  for (const auto& inbox : inboxes_) worked |= flush_if(read(*inbox));
  worked |= drain_twins();
  worked |= handler_->poll(*this);
  flush();
  return worked;
}

bool Worker::ask_for_interrupts() {
  bool asked = false;
  for (QueuePair& queue : queues_) asked |= queue.set_interrupt(true);
  return asked;
}

bool Worker::drain_twins() {
  if (turns_until_twins_-- != 0) return false;
  bool worked = false;
  for (QueuePair* queue : senders_) worked |= queue->drain_twin();
  turns_until_twins_ = worked ? 0 : turns_between_twin_polls;
  return worked;
}

bool Worker::read(Mailbox& mailbox) {
  size_t count = 0;
  const bool any = mailbox.take(batch_, [&](Frame frame, HandoffReason reason) {
    if (reason == HandoffReason::send) return send(frame);
    handed_over_[count++] = frame;
  });
  if (count != 0) handler_->receive({handed_over_.data(), count}, *this);
  return any;
}

void Worker::send(Frame frame) {
  const Route& route = routes_[frame.port];
  if (route.queue != nullptr) return route.queue->send(frame.bytes);
  if (route.worker) return post(frame, HandoffReason::send, *route.worker);
  ++tallies_[frame.port].transmit_full;
}

bool Worker::is_congested(uint16_t port) const {
  return routes_[port].queue != nullptr && routes_[port].queue->is_congested();
}

// A port that has lent a buffer has a queue of this worker's.
void Worker::send_borrowed(std::span<const BorrowedFrame> frames) {
  if (routes_.size() == 1) return routes_.front().queue->send(frames);
  for (const BorrowedFrame& frame : frames) routes_[frame.port].queue->send({&frame, 1});
}

void Worker::hand_over(Frame frame, unsigned worker) {
  post(frame, HandoffReason::receive, worker);
}

void Worker::post(Frame frame, HandoffReason reason, unsigned worker) {
  if (!peers_[worker].mailbox->post(frame, reason)) ++tallies_[frame.port].hand_over_full;
}

bool Worker::flush_if(bool worked) {
  if (worked) flush();
  return worked;
}

void Worker::flush() {
  for (QueuePair* queue : senders_) queue->flush();
  for (const Peer& peer : peers_) {
    if (peer.mailbox->flush()) peer.worker->handler_->wakeup().signal();
  }
}

}  // namespace leasehold

#pragma once

#include <list>
#include <optional>
#include <stop_token>

#include "dataplane/runtime/mailbox.h"
#include "dataplane/runtime/queue_pair.h"

namespace leasehold {

// One poll loop: it feeds a handler from its queues and mailboxes, and is that handler's TxSink.
class Worker final : private TxSink {
 public:
  Worker(unsigned index, unsigned workers, size_t ports);

  // Wiring, while no worker runs.
  void own_queue(const Port& port, const KernelTap* twin, uint16_t port_index, uint16_t queue);
  void send_through(uint16_t port, unsigned worker) { routes_[port].worker = worker; }
  // Frames for the port are then dropped, until it is wired again.
  void forget_port(uint16_t port);
  void connect_to(Worker& receiver);
  void serve(PacketHandler& handler) { handler_ = &handler; }

  std::vector<IdleWatch*> idle_watches();
  Wakeup& wakeup() { return handler_->wakeup(); }

  void run(const std::stop_token& stop, bool spin);

  const QueueCounters& tally(uint16_t port) const { return tallies_[port]; }

 private:
  // How frames reach a port: by a queue of this worker's, or else by another worker.
  struct Route {
    QueuePair* queue = nullptr;
    std::optional<unsigned> worker;
  };

  struct Peer {
    Worker* worker = nullptr;
    Mailbox* mailbox = nullptr;
  };

  void send(Frame frame) override;
  bool is_congested(uint16_t port) const override;
  void send_borrowed(std::span<const BorrowedFrame> frames) override;
  void hand_over(Frame frame, unsigned worker) override;

  bool turn();
  bool ask_for_interrupts();
  bool drain_twins();
  bool read(Mailbox& mailbox);
  void post(Frame frame, HandoffReason reason, unsigned worker);
  bool flush_if(bool worked);
  void flush();

  unsigned index_;
  PacketHandler* handler_ = nullptr;
  std::vector<QueueCounters> tallies_;  // by port
  std::vector<Route> routes_;           // by port
  std::vector<Peer> peers_;             // by worker
  std::list<QueuePair> queues_;
  std::vector<QueuePair*> senders_;  // the first of those on each port
  std::vector<std::unique_ptr<Mailbox>> inboxes_;
  unsigned turns_until_twins_ = 0;
  Mailbox::Batch batch_;
  std::array<Frame, max_burst> handed_over_;  // points into batch_
};

}  // namespace leasehold

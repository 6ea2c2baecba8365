#pragma once

#include <absl/container/flat_hash_map.h>

#include <deque>
#include <functional>
#include <map>

#include "tools/leasestorm/dialect.h"

namespace leasehold::storm {

// Clients that take turns at a server and check what it says. There is no I/O and no clock in
// here: the caller moves the frames and tells the time.
class Fleet {
 public:
  using AckListener = std::function<void(Mac, Address, uint32_t lease_time_s)>;

  explicit Fleet(const Plan& plan, AckListener on_ack = {});
  Fleet(const Fleet&) = delete;
  Fleet& operator=(const Fleet&) = delete;

  // Writes the next frame that is due and returns its size, or 0 if none is.
  size_t next_request(FrameSpace frame, Time now);
  // False if the frame is no reply to this fleet.
  bool receive(Bytes frame, UdpChecksum checksum, Time now);
  // When `next_request` may have something again, if no reply comes first.
  Time next_due() const;

  // Where the relays send their frames.
  void set_next_hop(Mac mac) { next_hop_ = mac; }
  // Turns under way still run to their end.
  void start_no_more() { plan_.turns = tally_.started; }
  bool finished() const { return tally_.started == plan_.turns && tally_.under_way() == 0; }

  std::optional<Mac> holder_of(Address address, Time now) const;
  const Tally& tally() const { return tally_; }

 private:
  // The MAC of each server, by its identifier.
  using Servers = std::map<std::string, Mac, std::less<>>;

  struct Client {
    Address address;  // Offered, or held until `lease_ends`.
    Time lease_ends{};
    Time asked_at{};  // The first transmission of the present message.
    const Servers::value_type* server = nullptr;
    uint32_t epoch = 0;  // Raised to void its tickets.
    Step step = Step::idle;
    uint8_t transaction = 0;
    uint8_t transmissions = 0;
  };

  // A place in a queue. It is void once the client has moved on.
  struct Ticket {
    uint32_t client;
    uint32_t epoch;
    Time due{};
  };

  bool may_start_turn() const;
  void start_turn(Time now);
  void begin(uint32_t number, Step step);
  void end_turn(Client& client, uint64_t& outcome);
  bool is_void(const Ticket& ticket) const { return clients_[ticket.client].epoch != ticket.epoch; }
  void expire(Time now);
  size_t transmit(uint32_t number, FrameSpace frame, Time now);
  uint32_t xid_of(uint32_t number) const;

  bool is_awaited(const Reply& reply) const;
  void take_offer(const Reply& reply, Mac server_mac, Time now);
  void take_ack(const Reply& reply, Time now);
  void record_lease(const Reply& reply, Time now);
  bool belongs_elsewhere(const Reply& reply) const;
  void report(Violation violation, const Reply& reply, std::optional<Mac> holder = {});

  Plan plan_;
  AckListener on_ack_;
  std::unique_ptr<Dialect> dialect_;
  Mac next_hop_;
  Servers servers_;

  std::vector<Client> clients_;
  std::vector<uint32_t> order_;
  size_t position_ = 0;
  std::chrono::duration<double, std::nano> next_turn_at_{};
  std::deque<Ticket> ready_;      // Clients with a message to send.
  std::deque<Ticket> deadlines_;  // In order, as every message has the same timeout.

  // The client to which each address was last acknowledged.
  absl::flat_hash_map<std::pair<uint64_t, uint64_t>, uint32_t> last_holders_;
  Tally tally_;
};

}  // namespace leasehold::storm
